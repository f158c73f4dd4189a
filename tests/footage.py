"""One clip in every form that users bring. The `ffmpeg` program makes them, so they owe nothing to the app's reader."""

import shlex
import struct
import subprocess

import numpy as np

from mocap_app.video import Video

X264 = "-c:v libx264 -preset veryfast -crf 12 -g 8 -bf 2"
X265 = "-c:v libx265 -preset ultrafast -crf 12 -x265-params log-level=none:keyint=8"
HDR = (
    "zscale=min=bt709:tin=bt709:pin=bt709:t=linear,format=gbrpf32le,"
    "zscale=p=bt2020:t={}:m=bt2020nc:r=tv:npl=203,format=yuv420p10le"
)
AS_601 = "scale=out_color_matrix=bt601"
AS_709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
FORMS = {
    "h264.mp4": X264,
    "open_gop.mp4": f"{X264} -x264-params open-gop=1:b-adapt=0",
    "fragmented.mp4": f"{X264} -movflags frag_keyframe+empty_moov",
    "h264.mkv": X264,
    "h264.flv": X264,
    "h264.ts": f"{X264} -x264-params open-gop=1:b-adapt=0",
    "h264.avi": f"{X264} -x264-params open-gop=1:b-adapt=0",
    "raw.h264": X264,
    "hevc.mov": X265,
    "vp9.webm": "-c:v libvpx-vp9 -crf 12 -b:v 0 -g 8 -deadline realtime -cpu-used 8",
    "av1.mp4": "-c:v libaom-av1 -crf 12 -g 8 -usage realtime -cpu-used 8",
    "prores.mov": "-c:v prores",
    "mjpeg.avi": f"-vf {AS_601} -colorspace bt470bg -c:v mjpeg -q:v 1 -qmin 1",
    "mpeg2.mpg": "-c:v mpeg2video -q:v 1 -qmin 1 -g 8 -bf 2",
    "mpeg4.avi": f"-vf {AS_601} -c:v mpeg4 -q:v 1 -qmin 1 -g 8 -bf 2",
    "wmv2.wmv": f"-vf {AS_601} -c:v wmv2 -q:v 1 -qmin 1 -g 8",
    "full_range.mp4": f"-vf scale=out_range=pc -color_range pc {X264}",
    "ten_bit.mp4": f"-pix_fmt yuv420p10le {X265}",
    "pq.mp4": f"-vf {HDR.format('smpte2084')} {X265} -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084",
    "hlg.mov": f"-vf {HDR.format('arib-std-b67')} {X265} -colorspace bt2020nc -color_primaries bt2020"
    " -color_trc arib-std-b67",
    "anamorphic.mp4": f"-vf scale=iw*3/4:ih,setsar=4/3 {X264}",
    "late_start.mkv": f"{X264} -output_ts_offset 3600",
    "top_field_first.ts": f"-vf setfield=tff -flags +ildct+ilme {X264}",
    "bottom_field_first.mpg": "-vf setfield=bff -top 0 -flags +ildct+ilme -c:v mpeg2video -q:v 1 -qmin 1 -g 8",
}
"""The file's name, and how it is encoded. Each keeps the clip's pictures and times."""

# The filter that stores the picture turned, and (a, b, c, d) of the matrix that a player undoes it with.
TURNS = {
    "rotate_90": ("transpose=cclock", (0, 1, -1, 0)),
    "rotate_180": ("hflip,vflip", (-1, 0, 0, -1)),
    "rotate_270": ("transpose=clock", (0, -1, 1, 0)),
    "flip_x": ("hflip", (-1, 0, 0, 1)),
    "flip_y": ("vflip", (1, 0, 0, -1)),
    "transpose": ("transpose=cclock_flip", (0, 1, 1, 0)),
    "transverse": ("transpose=clock_flip", (0, -1, -1, 0)),
}


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, words)], check=True)


def convert(source, target, options):
    ffmpeg("-i", source, *shlex.split(f"{AS_709} {options}"), target)
    return target


def make_form(source, folder, name):
    """`name` is one of `FORMS` or `TURNS`, or `images`."""
    if name == "images":
        (folder / name).mkdir()
        ffmpeg("-i", source, folder / name / "shot%d.png")
        return folder / name
    if name in FORMS:
        return convert(source, folder / name, FORMS[name])
    turn, (a, b, c, d) = TURNS[name]
    path = convert(source, folder / f"{name}.mp4", f"-vf {turn} {X264}")
    content = bytearray(path.read_bytes())
    matrix = content.rindex(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(content)
    return path


def pictures(path):
    with Video(path) as video:
        return np.array([frame.rgb() for frame in video.frames()])


def difference(first, second):
    """In grey levels, on average."""
    return np.abs(first.astype(np.int16) - second).mean()
