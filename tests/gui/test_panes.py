"""One playhead drives the video, the 3D view and the plots. These run on a made-up walk, with no model."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from mocap_app.formats import project
from mocap_app.gui import theme
from mocap_app.gui.panes.timeline import lanes
from mocap_app.gui.panes.workspace import INSPECTOR
from mocap_app.keypoints import KEYPOINT
from mocap_app.kinematics.angles import joint_angles
from mocap_app.skeleton import JOINT
from mocap_app.video import Video, previews
from mocap_app.video.writer import VideoWriter
from tests.gui.driver import LEFT, click, drag, pause, pixels, wait_until
from tests.takes import SIZE, SPEED, make_take, steady_times, walker

COUNT = 60


@pytest.fixture
def walk(tmp_path):
    """Frame N is a grey of 4 N. Person 1 is doubtful twice, filled once and has an unseen foot; 2 comes late."""
    with VideoWriter(video := tmp_path / "walk.mp4", *SIZE, 30, preset="ultrafast") as writer:
        for frame in range(COUNT):
            writer.write(np.full((SIZE[1], SIZE[0], 3), 4 * frame, np.uint8))
    times = steady_times(COUNT)
    first = walker(times)
    first.doubt[[10, 11, 12, 40]] = 0.9
    first.confidence[50:55, JOINT["left_ankle"]] = 0
    first = replace(first, track=first.track[~np.isin(first.frames, [20, 21, 22])])
    take = make_take([first, walker(times, range(30, COUNT), number=2, heading=-np.pi / 2)], times, video)
    project.save(take, tmp_path / "walk.mocap")
    return take


@pytest.fixture
def viewer(user, walk):
    user.open(walk.clip.path.with_suffix(".mocap"))
    return user


def coloured(viewer, side):
    """Where the 3D view shows that side's hue, lit or not."""
    rgb = pixels(viewer.workspace.viewport)
    wanted = np.array(QColor(theme.SIDES[side]).getRgb()[:3])
    alike = rgb @ wanted / (np.linalg.norm(rgb, axis=2) * np.linalg.norm(wanted) + 1e-9)
    return np.argwhere((alike > 0.998) & (rgb.max(axis=2) > 100))


def test_every_pane_follows_a_scrub(viewer, walk):
    viewer.sweep(50, 33)
    person, plots = walk.people[0], viewer.workspace.plots
    assert viewer.playhead.frame == viewer.video.frame == 33
    assert pixels(viewer.video.picture).mean() == pytest.approx(4 * 33, abs=2)
    assert len(viewer.video.poses) == 2
    x, y = viewer.video.to_screen(person.track.keypoints[30, KEYPOINT["right_knee"]])
    assert viewer.video.grab().toImage().pixelColor(int(x), int(y)).name() == theme.SIDES["right"]
    assert plots.cursor_line.value() == pytest.approx(33 / 30)
    assert f"{joint_angles(person.rotations, person.positions)['left_knee_flexion'][33]:.0f}°" in plots.readout.text()
    assert viewer.workspace.viewport.viewpoint.centre[0] == pytest.approx(person.root[33, 0], abs=0.02)


def test_the_skeletons_go_ahead_of_a_jump_and_the_newest_picture_wins(viewer):
    shown = []
    viewer.window.decoder.decoded.connect(lambda frame, _: shown.append(frame))
    viewer.window.decoder.worker.enqueue((gate := threading.Event()).wait)
    for frame in (50, 5, 45, 17):
        viewer.playhead.seek(frame)
    ahead = viewer.video.frame
    gate.set()
    viewer.settle()
    assert ahead == 17
    assert shown == [17]


def test_a_jump_shows_a_preview_while_the_decoder_is_behind_and_never_an_older_picture(viewer, monkeypatch):
    monkeypatch.setattr(previews, "_QUICK_PIXELS", 0)
    decoder, shown = viewer.window.decoder, []
    decoder.use(Video(viewer.document.clip.path))
    wait_until(lambda: decoder.previews.finished)
    gate, frame = threading.Event(), decoder.video.frame
    started = threading.Event()
    monkeypatch.setattr(decoder.video, "frame", lambda index: started.set() or (gate.wait() and frame(index)))
    decoder.previewed.connect(lambda index, _: shown.append(("preview", index)))
    decoder.decoded.connect(lambda index, _: shown.append(("sharp", index)))
    try:
        for index in (50, 20):
            viewer.playhead.seek(index)
            wait_until(lambda index=index: started.is_set() and ("preview", index) in shown)
            assert pixels(viewer.video.picture).mean() == pytest.approx(4 * index, abs=2)
    finally:
        gate.set()
    viewer.settle()
    assert shown == [("preview", 50), ("preview", 20), ("sharp", 20)]


def test_the_keys_of_a_video_editor(viewer):
    playhead = viewer.playhead
    viewer.press("Right", "Right", "Shift+Right", "Left", "I", "End", "Left", "O")
    assert playhead.marks == range(31, 59)
    viewer.press("X", "Home", "Ctrl+L")
    assert (playhead.marks, playhead.frame) == (None, 0)
    for key, rate in (("L", 1), ("L", 2), ("J", -1), ("J", -2), ("K", 0), ("Space", 1), ("Space", 0)):
        viewer.press(key, settle=False)
        assert playhead.rate == rate
    viewer.press("Ctrl+L", "End", "Shift+Left")
    viewer.press("Space", settle=False)
    wait_until(lambda: not playhead.rate)
    viewer.settle()
    assert viewer.video.frame == COUNT - 1


def test_one_key_visits_each_doubtful_range(viewer):
    visited = []
    for key in ("N", "N", "N", "Shift+N"):
        viewer.press(key)
        visited.append(viewer.playhead.frame)
    assert visited == [10, 40, 10, 40]


def test_lanes_tell_the_kinds_of_frame_apart(viewer, walk):
    timeline = viewer.timeline
    image = pixels(timeline.viewport())

    def cell(frame, top, height, lane=0):
        x, y = int(timeline.axis.x(frame + 0.5)), timeline.lane_top(lane) + top
        return frozenset(QColor(*rgb).name() for rgb in image[y + 1 : y + height - 1, x - 3 : x + 3].reshape(-1, 3))

    seen, doubtful, filled, unseen, absent = *(cell(n, *lanes.BAR) for n in (5, 11, 21, 52)), cell(5, *lanes.BAR, 1)
    assert len({seen, doubtful, filled, unseen, absent}) == 5
    assert theme.DOUBT in doubtful
    for frame, planted in ((5, "left"), (24, "right")):
        for side, strip in lanes.FEET.items():
            assert (cell(frame + 1, *strip) == {theme.SIDES[side]}) == (side == planted)


def test_a_click_chooses_a_person(viewer, walk):
    viewer.sweep(55, 55, lane=1)
    assert viewer.document.person.number == 2
    assert np.isnan(viewer.workspace.plots.curves["left"].yData[:30]).all()
    x, y = viewer.video.to_screen(walk.people[0].track.keypoints[52].mean(axis=0))
    QTest.mouseClick(viewer.video, LEFT, pos=QPoint(int(x), int(y)))
    assert viewer.document.person.number == 1


@pytest.mark.parametrize("keys", [[], ["F"]], ids=["solid", "sticks"])
def test_from_the_front_the_left_side_is_on_the_right(viewer, keys):
    viewer.press("Ctrl+1", *keys)
    left, right = coloured(viewer, "left"), coloured(viewer, "right")
    assert min(len(left), len(right)) > 100
    assert left[:, 1].mean() > right[:, 1].mean() + 10


def test_the_3d_view_orbits(viewer):
    viewport = viewer.workspace.viewport
    before = viewport.viewpoint.azimuth
    drag(viewport, (100, 100), (200, 100))
    assert abs(viewport.viewpoint.azimuth - before) > 20
    viewer.press("Ctrl+0")
    assert viewport.viewpoint.azimuth == before


def test_speeds_and_positions_are_plotted(viewer, walk):
    plots = viewer.workspace.plots
    plots.quantity.setCurrentText("Position Y (height)")
    viewer.settle()
    assert np.allclose(plots.curves["right"].yData, walk.people[0].positions[:, JOINT["right_knee"], 1])
    plots.quantity.setCurrentText("Speed")
    viewer.settle()
    plots.part.setCurrentText("Hips")
    assert plots.curves[""].yData.mean() == pytest.approx(SPEED, rel=0.03)


def test_the_plot_zooms_with_the_timeline(viewer):
    viewer.press("End", "=")
    assert viewer.workspace.plots.cursor_line.getViewBox().viewRange()[0] == pytest.approx([1, 59 / 30], abs=0.04)


def test_the_layout_the_theme_and_recent_files_are_remembered(viewer, launch):
    assert viewer.window.minimumSizeHint().boundedTo(QSize(1366, 700)) == viewer.window.minimumSizeHint()
    viewer.choose("Plots")
    viewer.choose("Light Theme")
    viewer.workspace.resizeDocks([viewer.workspace.docks["Settings"]], [340], Qt.Orientation.Horizontal)
    pause(20)
    width = viewer.workspace.docks["Settings"].width()
    viewer.quit()
    theme.apply("dark")

    again = launch()
    assert theme.current() is theme.THEMES["light"]
    click(again.window.welcome, "walk.mocap")
    again.settle()
    assert [name for name, dock in again.workspace.docks.items() if not dock.isVisible()] == ["Plots", *INSPECTOR]
    assert again.workspace.docks["Settings"].width() == width > 280
    again.choose("Reset Layout")
    assert again.workspace.docks["Plots"].isVisible()


def test_the_3d_view_draws_the_path_of_a_camera_that_moved(user, walk, tmp_path):
    positions = np.linspace([-0.5, 0.5, 1], [0.5, 1.5, 1], COUNT)
    viewport, pictures = user.workspace.viewport, []
    viewport.camera.setChecked(True)
    for moving in (False, True):
        camera = replace(walk.camera, positions=positions, moving=np.full(COUNT, moving))
        project.save(replace(walk, camera=camera), path := tmp_path / f"{moving}.mocap")
        user.open(path)
        pictures.append(pixels(viewport))
    changed = np.argwhere((pictures[0] != pictures[1]).any(2))[:, ::-1]
    [ends] = viewport.viewpoint.project_lines(positions[None, [0, -1]])
    assert np.ptp(changed, axis=0) == pytest.approx(np.ptp(ends, axis=0), abs=4)
