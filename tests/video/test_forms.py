"""Every form of a clip shows the same pictures at the same times, however a frame is reached."""

import shutil
import struct
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from mocap_app.video import Video
from mocap_app.video.quicktime import FOCAL_KEY
from mocap_app.video.writer import VideoWriter
from tests.footage import FORMS, TURNS, X264, convert, difference, ffmpeg, make_form, pictures

SAME = 4
"""Grey levels that encoding may cost. A neighbouring frame is off by more than twice that."""


def assert_shows(path, truth, times=None):
    with Video(path) as video:
        played = [frame.rgb() for frame in video.frames()]
        assert np.shape(played) == truth.shape
        assert (video.clip.height, video.clip.width) == truth.shape[1:3]
        assert max(map(difference, played, truth)) < SAME
        np.testing.assert_allclose(video.clip.times, np.arange(len(truth)) / 30 if times is None else times, atol=1e-3)
        order = np.arange(len(truth))
        for index in (*order[::-3], *np.random.default_rng(0).permutation(order), *order[::-1]):
            assert np.array_equal(video.frame(index).rgb(), played[index]), index
        middle = len(truth) // 2
        assert np.array_equal([frame.rgb() for frame in video.frames(middle, middle + 3)], played[middle : middle + 3])
        assert not [note for note in video.clip.notes if "damaged" in note]


def test_neighbouring_frames_can_be_told_apart(truth):
    assert min(map(difference, truth, truth[1:])) > 2 * SAME


@pytest.mark.parametrize("name", [*FORMS, *TURNS, "images"])
def test_a_form_shows_the_clean_pictures(clean, truth, tmp_path, name):
    assert_shows(make_form(clean, tmp_path, name), truth)


@pytest.mark.parametrize("name", TURNS)
def test_ffmpeg_turns_the_pictures_the_same_way(clean, truth, tmp_path, name):
    ffmpeg("-i", make_form(clean, tmp_path, name), "-frames:v", 1, tmp_path / "shown.png")
    assert difference(np.asarray(Image.open(tmp_path / "shown.png")), truth[0]) < SAME


def test_a_variable_rate_keeps_its_times(clean, truth, tmp_path):
    path = convert(clean, tmp_path / "vfr.mp4", f"-vf \"select='lt(n,10)+not(mod(n,3))'\" -vsync vfr {X264}")
    kept = np.array([n for n in range(len(truth)) if n < 10 or n % 3 == 0])
    assert_shows(path, truth[kept], kept / 30)


@pytest.mark.parametrize("fps", [5, 29.97, 240])
def test_any_rate(truth, tmp_path, fps):
    with VideoWriter(tmp_path / "rate.mp4", *truth.shape[2:0:-1], fps, crf=10) as writer:
        for picture in truth:
            writer.write(picture)
    assert_shows(tmp_path / "rate.mp4", truth, np.arange(len(truth)) / fps)


def test_a_clip_trimmed_without_encoding_starts_where_it_was_trimmed(clean, truth, tmp_path):
    ffmpeg("-ss", 0.1, "-i", make_form(clean, tmp_path, "h264.mp4"), "-c", "copy", tmp_path / "trimmed.mp4")
    assert_shows(tmp_path / "trimmed.mp4", truth[3:])


def test_recordings_joined_end_to_end_run_on(clean, truth, tmp_path):
    path = convert(clean, tmp_path / "joined.ts", f"{X264} -mpegts_flags initial_discontinuity")
    path.write_bytes(2 * path.read_bytes())
    with Video(path) as video:
        np.testing.assert_allclose(video.clip.times, np.arange(2 * len(truth)) / 30, atol=1e-3)
        for index in (50, 5, 31, 29):
            assert difference(video.frame(index).rgb(), truth[index % len(truth)]) < SAME


def test_odd_sides(clean, truth, tmp_path):
    path = convert(clean, tmp_path / "odd.webm", f"-vf crop=157:95:0:0:exact=1 {FORMS['vp9.webm']}")
    assert_shows(path, truth[:, :95, :157])


def test_the_writer_makes_odd_sides_even(truth, tmp_path):
    with VideoWriter(tmp_path / "odd.mp4", 157, 95, 30, crf=10) as writer:
        writer.write(truth[0, :95, :157])
    assert_shows(tmp_path / "odd.mp4", truth[:1, :, :158])


def test_non_square_pixels_are_widened_before_turning(clean, truth, tmp_path):
    stored = convert(clean, tmp_path / "stored.mp4", f"-vf transpose=clock,scale=iw/2:ih,setsar=2 {X264}")
    ffmpeg("-i", stored, "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "turned.mp4")
    assert_shows(tmp_path / "turned.mp4", truth)


@pytest.mark.parametrize("first", ["top", "bottom"])
def test_woven_fields_give_the_first_without_combing(clean, truth, tmp_path, first):
    weave = f"-vf tinterlace=interleave_{first} -flags +ildct+ilme -top {int(first == 'top')}"
    assert_shows(convert(clean, tmp_path / "woven.ts", f"{weave} {X264}"), truth[::2], np.arange(15) / 15)


def test_8k(clean, truth, tmp_path):
    path = convert(clean, tmp_path / "8k.mp4", "-frames:v 1 -s 7680x4608 -c:v libx264 -preset ultrafast")
    with Video(path) as video:
        assert (video.clip.width, video.clip.height) == (7680, 4608)
        assert difference(video.frame(0).rgb(160), truth[0]) < SAME


@pytest.mark.parametrize(
    "name",
    ["concat:a|b.mp4", "pipe:0", "take%03d.mp4", "-i.mp4", "a b?*#[1].MP4", "跑步 é🏃.mp4", "caf\udce9.mp4", "%d.jpg"],
)
def test_any_name(clean, truth, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    if name.endswith(".jpg"):
        Image.fromarray(truth[0]).save(name, quality=95)
    else:
        shutil.copy(clean, name)
    assert difference(pictures(name)[0], truth[0]) < SAME


def test_cover_art_and_sound_are_passed_over(clean, truth, tmp_path):
    Image.new("RGB", (640, 640)).save(tmp_path / "cover.jpg")
    inputs = ["-i", tmp_path / "cover.jpg", "-i", clean, "-f", "lavfi", "-i", "sine=d=3"]
    streams = ["-map", 0, "-map", 1, "-map", 2, "-c:v", "copy", "-disposition:v:0", "attached_pic"]
    ffmpeg(*inputs, *streams, tmp_path / "covered.mp4")
    assert_shows(tmp_path / "covered.mp4", truth)


def test_a_photo_is_turned_by_its_exif_and_gives_its_lens(truth, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 26
    Image.fromarray(np.rot90(truth[0])).save(tmp_path / "photo.JPG", quality=95, exif=exif)
    assert_shows(tmp_path / "photo.JPG", truth[:1])
    assert Video(tmp_path / "photo.JPG").clip.focal == 26


def test_an_iphones_heic(truth):
    photo = Path(__file__).with_name("first_frame.heic")  # Stored on its side, with a lens of 26 mm.
    assert_shows(photo, truth[:1])
    assert Video(photo).clip.focal == 26


def test_sixteen_bit_grey_is_scaled(truth, tmp_path):
    Image.fromarray(truth[0, ..., 0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert_shows(tmp_path / "deep.png", truth[:1, ..., [0, 0, 0]])


def box(kind, *parts):
    return struct.pack(">I", 8 + sum(map(len, parts))) + kind + b"".join(parts)


def append_to_box(path, nesting, more):
    content = bytearray(path.read_bytes())
    for kind in nesting:
        start = content.rindex(kind) - 4
        (size,) = struct.unpack_from(">I", content, start)
        struct.pack_into(">I", content, start, size + len(more))
    content[start + size : start + size] = more
    path.write_bytes(content)


@pytest.mark.parametrize("resume", [15, 21])
def test_a_middle_cut_out_by_an_edit_list(clean, truth, tmp_path, resume):
    path = convert(clean, tmp_path / "edited.mov", f"{X264} -bf 0 -video_track_timescale 30 -use_editlist 0")
    # Each edit has a length in milliseconds, a first frame and a rate.
    edits = box(b"elst", struct.pack(">8I", 0, 2, 400, 0, 1 << 16, 300, resume, 1 << 16))
    append_to_box(path, [b"moov", b"trak"], box(b"edts", edits))
    assert_shows(path, truth[[*range(12), *range(resume, resume + 9)]])


@pytest.mark.parametrize(("kind", "value"), [(1, b"27"), (21, b"\0\x1b"), (23, struct.pack(">f", 27))])
def test_the_lens_in_an_iphones_video_track(clean, tmp_path, kind, value):
    keys = box(b"keys", struct.pack(">II", 0, 2), box(b"mdta", b"lens_model"), box(b"mdta", FOCAL_KEY.encode()))
    values = box(b"ilst", box(struct.pack(">I", 2), box(b"data", struct.pack(">II", kind, 0), value)))
    meta = box(b"meta", box(b"hdlr", bytes(8), b"mdta", bytes(14)), keys, values)
    append_to_box(convert(clean, tmp_path / "iphone.mov", "-c copy"), [b"moov", b"trak"], meta)
    assert Video(tmp_path / "iphone.mov").clip.focal == 27
    assert Video(clean).clip.focal is None


def test_androids_slow_motion_is_pointed_out(clean, tmp_path):
    tag = "-c copy -movflags use_metadata_tags -metadata com.android.capture.fps={}"
    assert "240 fps" in Video(convert(clean, tmp_path / "slow.mp4", tag.format(240.0))).clip.notes[0]
    assert not Video(convert(clean, tmp_path / "usual.mp4", tag.format(30.0))).clip.notes


def test_drawing_on_a_picture_leaves_the_frame_alone(clean, tmp_path):
    with Video(make_form(clean, tmp_path, "images")) as video:
        video.frame(0).rgb()[:] = 0
        assert video.frame(0).rgb().any()


def test_closing_stops_a_play_that_was_left(clean):
    threads = threading.active_count()
    with Video(clean) as video:
        play = video.frames()
        next(play)
    assert threading.active_count() == threads


def test_a_tag_that_is_not_utf_8_does_no_harm(clean, truth, tmp_path):
    path = convert(clean, tmp_path / "tagged.mp4", "-c copy -metadata title=Zoe_ -metadata:s:v handler_name=Zoe_")
    path.write_bytes(path.read_bytes().replace(b"Zoe_", "Zoë!".encode("latin-1")))
    assert_shows(path, truth)
