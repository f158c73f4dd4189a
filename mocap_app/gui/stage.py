"""The 3D view: people on a floor, their trail, and the camera that filmed them."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget
from scipy.sparse import csr_array
from vispy import scene
from vispy.color import Color, ColorArray
from vispy.visuals.transforms import MatrixTransform

from mocap_app import figure
from mocap_app.gui import theme
from mocap_app.gui.document import Document
from mocap_app.gui.frames import row_of
from mocap_app.gui.playhead import Playhead
from mocap_app.gui.shaders import Floor, Skin
from mocap_app.gui.widgets import THEME_CHANGED, action, column, spring, switch, toolbar
from mocap_app.skeleton import CONTACTS, JOINT, JOINTS, PARENTS, STATURE, TIPS, forward_kinematics
from mocap_app.take import Person, Take

# name: (key, degrees round from the person's front, elevation)
VIEWS = {"Front": ("Ctrl+1", 0, 0), "Side": ("Ctrl+2", 90, 0), "Top": ("Ctrl+3", 0, 90)}
TRAIL_FRAMES = 900
"""On either side of the playhead."""
_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
"""Turns a row vector of the world into vispy's, whose turntable wants Z up."""
_LIGHT = np.array([0.35, 0.8, 0.5])
_TIPPED = [JOINT[name] for name in TIPS]
_BONES = np.array(
    [*((PARENTS[j], j) for j in range(1, len(JOINTS))), *((j, len(JOINTS) + i) for i, j in enumerate(_TIPPED))]
)
"""Pairs of points among the joints, followed by the tips."""


@lru_cache(maxsize=32)
def _figure(offsets: bytes) -> figure.Figure:
    body = figure.build(np.frombuffer(offsets).reshape(-1, 3))
    # A dense product would be shared among threads, and wait for cores that a capture is using.
    return replace(body, weights=csr_array(body.weights))


def posed_body(person: Person, row: int) -> tuple[figure.Figure, np.ndarray, np.ndarray]:
    """The person's figure, its vertices in that row, and how brightly each is lit."""
    body = _figure(person.offsets.astype(float).tobytes())
    points, normals = body.posed(*_pose(person, row))
    return body, points, 0.68 + 0.32 * normals @ _LIGHT


class Stage(QWidget):
    redrawn = Signal()
    """For whoever has added visuals to `world`."""

    def __init__(self, document: Document, playhead: Playhead) -> None:
        super().__init__()
        self._document, self._playhead = document, playhead
        self._followed = np.zeros(3)
        self._aimed = False
        self.canvas = scene.SceneCanvas(app="pyside6", parent=self, autoswap=False, config={"samples": 4})
        self.canvas.native.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.native.setMinimumSize(200, 110)
        self.canvas.native.setToolTip("Drag to orbit. Shift-drag pans, and the wheel zooms.")
        view = self.canvas.central_widget.add_view()
        self.camera = view.camera = scene.TurntableCamera(scale_factor=1, center=(0, 0, 0))
        self.camera.depth_value = 1000
        self.world = world = scene.Node(parent=view.scene)
        world.transform = MatrixTransform(np.block([[_Z_UP, np.zeros((3, 1))], [np.eye(4)[3]]]))
        self._floor, self._shadows = Floor(parent=world), Skin(False, parent=world)
        self._bodies, self._guides = Skin(True, parent=world), scene.Line(parent=world, connect="segments", width=1.5)
        self.sticks = scene.Line(parent=world, connect="segments", width=3)
        self._dots = scene.Markers(parent=world)
        for order, visual in enumerate(
            (self._floor, self._shadows, self._bodies, self._guides, self.sticks, self._dots)
        ):
            visual.order, visual.visible = order, False

        redraw = self._redraw
        self.solid = switch(self, "Solid &Figure", lambda _: redraw(), True, "F", "solid", "A solid figure, or sticks")
        self.trail = switch(self, "T&rail", lambda _: redraw(), True, "", "trail", "The path of the hips")
        self.lens = switch(self, "&Camera", lambda _: redraw(), True, "", "camera", "Where the camera was")
        self.follow = switch(self, "F&ollow", lambda _: redraw(), True, "", "follow", "Keep the chosen person in view")
        self.views = [action(self, "Orbit", self.orbit, "Ctrl+0", tip="Back to the usual view")] + [
            action(self, name, partial(self._face, turn, elevation), key, tip=f"{name} of the chosen person")
            for name, (key, turn, elevation) in VIEWS.items()
        ]
        self.switches = [self.solid, self.trail, self.lens, self.follow]
        bar = toolbar()
        bar.addActions(self.views)
        bar.addWidget(spring())
        bar.addActions(self.switches)
        column(self, bar, self.canvas.native)

        document.clip_changed.connect(self.orbit)
        document.take_changed.connect(redraw)
        playhead.moved.connect(redraw)
        self.orbit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == THEME_CHANGED:
            self._redraw()

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def orbit(self) -> None:
        """Look from a little beside and above where the camera was."""
        self._aim(self._filmed_from() + 25, 14, fov=35)

    def _filmed_from(self) -> float:
        take = self._document.take
        return _azimuth(-take.camera.rotations[self._playhead.frame, :, 2]) if take else 0

    def _face(self, turn: float, elevation: float) -> None:
        person, forward = self._document.person, np.array([0, 0, 1])
        if person:
            left, right = person.positions[self._nearest_row(person), [JOINT["left_hip"], JOINT["right_hip"]]]
            forward = np.cross(left - right, [0, 1, 0])
        front = _azimuth(forward)
        filmed_side = np.copysign(1, np.sin(np.radians(self._filmed_from() - front)))
        self._aim(front + filmed_side * turn, elevation, fov=0)

    def _aim(self, azimuth: float, elevation: float, fov: float) -> None:
        person = self._document.person
        self._followed = self._whereabouts(person) if person else np.zeros(3)
        height = person.height if person else STATURE
        centre = (self._followed + np.array([0, 0.52 * height, 0])) @ _Z_UP
        self.camera.set_state(azimuth=azimuth, elevation=elevation, fov=fov, center=centre, scale_factor=1.55 * height)
        self._aimed = person is not None
        self._redraw()

    def _nearest_row(self, person: Person) -> int:
        return min(int(np.searchsorted(person.frames, self._playhead.frame)), len(person.frames) - 1)

    def _whereabouts(self, person: Person) -> np.ndarray:
        """The spot that the person stands on, without the sway of each step or the dip of a squat."""
        row = self._nearest_row(person)
        x, y, z = person.root[max(row - 12, 0) : row + 13].mean(axis=0)
        return np.array([x, y - np.clip(y, 0.3 * person.height, 0.65 * person.height), z])

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        take, chosen, colours = self._document.take, self._document.person, theme.current()
        if chosen and not self._aimed:
            self.orbit()
            return
        if chosen and self.follow.isChecked():
            spot = self._whereabouts(chosen)
            self.camera.center = self.camera.center + (spot - self._followed) @ _Z_UP
            self._followed = spot
        self.canvas.bgcolor = colours.base
        self._floor.visible = True
        self._floor.set_data(self._followed, colours.muted)
        rows = [(person, row_of(person.frames, self._playhead.frame)) for person in self._document.shown]
        present = [(person, row) for person, row in rows if row is not None]
        self._bodies.visible = self._shadows.visible = bool(present) and self.solid.isChecked()
        self.sticks.visible = self._dots.visible = bool(present) and not self.solid.isChecked()
        if present:
            (self._draw_bodies if self.solid.isChecked() else self._draw_sticks)(present)
        self._draw_guides(take, chosen)
        self.redrawn.emit()
        self.canvas.update()

    def _tint(self, person: Person, colours: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Other people, and the parts that were not seen, sink towards grey."""
        strength = (0.35 + 0.65 * seen)[:, None] * (1 if person is self._document.person else 0.55)
        return strength * colours + (1 - strength) * 0.5

    def _draw_bodies(self, present: list[tuple[Person, int]]) -> None:
        vertices: list[np.ndarray] = []
        faces, colours = [], []
        for person, row in present:
            body, points, light = posed_body(person, row)
            seen = body.weights @ (person.confidence[row] > 0)
            faces.append(body.faces + sum(len(part) for part in vertices))
            vertices.append(points)
            colours.append(self._tint(person, figure.COLOURS[body.zones], seen) * light[:, None])
        points, triangles = np.vstack(vertices), np.vstack(faces)
        self._bodies.set_data(points, triangles, np.vstack(colours))
        self._shadows.set_data(points * [1, 0, 1], triangles, 0.72 * Color(theme.current().base).rgb)

    def _draw_sticks(self, present: list[tuple[Person, int]]) -> None:
        names = (*JOINTS, *TIPS)
        palette = ColorArray([theme.side_colour(name, theme.current().text) for name in names]).rgb
        points, colours, sizes = [], [], []
        for person, row in present:
            joints, orientations = _pose(person, row)
            reach = np.einsum("jab,jb->ja", orientations[_TIPPED], list(TIPS.values())) * person.height / STATURE
            points.append(np.vstack([joints, joints[_TIPPED] + reach]))
            colours.append(self._tint(person, palette, person.confidence[row, [JOINT[name] for name in names]] > 0))
            planted = {name for name, down in zip(CONTACTS, person.contacts[row], strict=True) if down}
            sizes += [*(13 if name in planted else 7 for name in JOINTS), *(4 for _ in TIPS)]
        self.sticks.set_data(
            np.array(points)[:, _BONES].reshape(-1, 3), np.array(colours)[:, _BONES[:, [1, 1]]].reshape(-1, 3)
        )
        self._dots.set_data(np.vstack(points), face_color=np.vstack(colours), size=np.array(sizes), edge_width=0)

    def _draw_guides(self, take: Take | None, chosen: Person | None) -> None:
        colours, lines = theme.current(), []
        if abs(self.camera.elevation) < 1:  # Seen edge on, the floor needs a line.
            lines.append(
                (
                    self._followed * [1, 0, 1] + 50 * np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]),
                    colours.line,
                )
            )
        if chosen and not chosen.hidden and self.trail.isChecked():
            lines.append((_trail(chosen, self._nearest_row(chosen)), colours.accent))
        if take and self.lens.isChecked():
            lines.append((_frustum(take, self._playhead.frame), colours.muted))
        self._guides.visible = any(len(points) for points, _ in lines)
        if self._guides.visible:
            shades = [np.tile(Color(colour).rgba, (len(points), 1)) for points, colour in lines]
            self._guides.set_data(np.vstack([points for points, _ in lines]), np.vstack(shades))


def _pose(person: Person, row: int) -> tuple[np.ndarray, np.ndarray]:
    positions, orientations = forward_kinematics(person.offsets, person.root[[row]], person.rotations[[row]])
    return positions[0], orientations[0]


def _azimuth(towards_viewer: np.ndarray) -> float:
    return float(np.degrees(np.arctan2(towards_viewer[0], towards_viewer[2])))


def _trail(person: Person, row: int) -> np.ndarray:
    """The ends of the segments of the hips' path, broken where the person is absent."""
    rows = np.arange(max(row - TRAIL_FRAMES, 0), min(row + TRAIL_FRAMES, len(person.frames) - 1))
    rows = rows[person.frames[rows + 1] - person.frames[rows] == 1]
    return person.root[np.stack([rows, rows + 1], axis=1).ravel()]


def _frustum(take: Take, frame: int) -> np.ndarray:
    """The ends of the segments of a small pyramid with the camera's field of view."""
    x, y = np.array([take.clip.width, take.clip.height]) / 2 / take.camera.focal
    points = 0.3 * np.array([(0, 0, 0), (-x, -y, 1), (x, -y, 1), (x, y, 1), (-x, y, 1)])
    ends = points[[0, 1, 0, 2, 0, 3, 0, 4, 1, 2, 2, 3, 3, 4, 4, 1]]
    return ends @ take.camera.rotations[frame].T + take.camera.positions[frame]
