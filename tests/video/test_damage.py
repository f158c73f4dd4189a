"""Files that are damaged, are not footage, or are too large."""

import contextlib
import socket

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mocap_app import MocapError
from mocap_app.video import Video
from tests.footage import X264, convert, difference, ffmpeg, make_form


def read_all(path):
    with Video(path) as video:
        frames = list(video.frames())
        assert [frame.index for frame in frames] == list(range(len(video.clip.times)))
        assert np.all(np.diff(video.clip.times) > 0)
        return [frame.rgb() for frame in frames], video.clip


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_file_cut_short_gives_its_start_and_says_so(clean, truth, tmp_path, name):
    path = convert(clean, tmp_path / name, f"{X264} -movflags faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    shown, clip = read_all(path)
    assert 8 <= len(shown) < len(truth)
    assert max(map(difference, shown[:8], truth)) < 4
    assert "damaged" in clip.notes[0]


def test_frames_after_a_hole_keep_their_numbers(clean, truth, tmp_path):
    path = make_form(clean, tmp_path, "h264.mp4")
    with av.open(str(path)) as file:
        places = [packet.pos for packet in file.demux()]
    content = bytearray(path.read_bytes())
    content[places[10] : places[14]] = bytes(places[14] - places[10])
    path.write_bytes(content)
    shown, clip = read_all(path)
    assert len(shown) == len(truth)
    assert max(difference(shown[index], truth[index]) for index in (*range(8), *range(16, 30))) < 4
    assert "damaged" in clip.notes[0]


def test_a_stream_that_starts_midway_begins_at_its_first_keyframe(clean, truth, tmp_path):
    path = convert(clean, tmp_path / "midway.ts", X264)
    with av.open(str(path)) as file:
        places = [packet.pos for packet in file.demux()]
    path.write_bytes(path.read_bytes()[places[3] :])
    shown, _ = read_all(path)
    assert difference(np.array(shown), truth[8:]) < 4


def test_unreadable_images_keep_their_place(clean, truth, tmp_path):
    folder = make_form(clean, tmp_path, "images")
    for name in ("shot1.png", "shot2.png", "._shot5.png", "notes.txt"):
        (folder / name).write_text("no picture")
    shown, clip = read_all(folder)
    assert difference(np.array(shown[2:]), truth[2:]) < 4
    assert not shown[0].any()
    assert "damaged" in clip.notes[-1]


@pytest.fixture(scope="module")
def originals(clean, tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    names = ("h264.mp4", "h264.mkv", "h264.ts", "h264.avi", "vp9.webm", "images")
    *videos, images = (make_form(clean, folder, name) for name in names)
    return [*videos, images / "shot1.png"]


@settings(max_examples=120)
@given(st.data())
def test_any_damage_gives_frames_or_a_message(originals, data):
    original = data.draw(st.sampled_from(originals))
    content = bytearray(original.read_bytes())
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.sampled_from([1, 8, 2000]))] = data.draw(st.binary(max_size=8))
    path = original.with_stem("damaged")
    path.write_bytes(content)
    with contextlib.suppress(MocapError), Video(path) as video:
        shape = (video.clip.height, video.clip.width, 3)
        assert [frame.rgb().shape for frame in video.frames()] == [shape] * len(video.clip.times)
        assert video.frame(len(video.clip.times) // 2).rgb().shape == shape


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{port}/a.ts\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile http://127.0.0.1:{port}/a.mp4\n"),
        ("local.mp4", "ffconcat version 1.0\nfile clean.mp4\n"),
        ("notes.txt", "Filmed on Tuesday.\n" * 500),
    ],
)
def test_playlists_and_text_are_refused_without_a_connection(clean, tmp_path, name, text):
    (tmp_path / "clean.mp4").symlink_to(clean)
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(port=server.getsockname()[1]))
        with pytest.raises(MocapError, match="not a video"):
            Video(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_recording_that_was_never_finished(clean, tmp_path):
    path = make_form(clean, tmp_path, "h264.mp4")
    path.write_bytes(path.read_bytes()[:-1500])
    with pytest.raises(MocapError, match=r"h264\.mp4: .*damaged"):
        Video(path)


def test_a_folder_without_images(tmp_path):
    with pytest.raises(MocapError, match="no images"):
        Video(tmp_path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 12000, 20000])
def test_a_picture_over_the_limit(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "huge.png")
    with pytest.raises(MocapError, match="limit of 70 megapixels"):
        Video(tmp_path / "huge.png")


def test_a_video_over_the_limits(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:r=1/3600", "-frames:v", 14, tmp_path / "long.mkv")
    with pytest.raises(MocapError, match="12 hours"):
        Video(tmp_path / "long.mkv")
    ffmpeg("-f", "lavfi", "-i", "color=s=9000x9000", "-frames:v", 1, "-preset", "ultrafast", tmp_path / "huge.mp4")
    with pytest.raises(MocapError, match="70 megapixels"):
        Video(tmp_path / "huge.mp4")
