"""Draws a scene: the floor, people as solid figures or as sticks, their trail, and the camera that filmed them."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPen
from scipy.sparse import csr_array

from mocap_app.gui import theme
from mocap_app.gui.painting import draw_lines
from mocap_app.gui.panes.viewport.meshes import Mesh, MeshPainter
from mocap_app.gui.panes.viewport.scene import Scene
from mocap_app.gui.panes.viewport.viewpoint import Viewpoint
from mocap_app.gui.state.frames import nearest_row, row_of
from mocap_app.kinematics import mannequin
from mocap_app.skeleton import CONTACTS, JOINT, JOINTS, PARENTS, STATURE, TIPS, Skeleton
from mocap_app.take import Person, Take

TRAIL_FRAMES = 300
"""On either side of the playhead."""
_FLOOR_SPANS = 3.5
"""How far behind the centre the floor has faded away."""
_GHOST_OFFSET = 0.55
"""The ghost's sideways offset, as a share of the person's height."""
_LIGHT = np.array([0.35, 0.8, 0.5])
_TIPPED = [JOINT[name] for name in TIPS]
_POINTS = (*JOINTS, *TIPS)
_BONES = np.array(
    [*((PARENTS[j], j) for j in range(1, len(JOINTS))), *((j, len(JOINTS) + i) for i, j in enumerate(_TIPPED))]
)
"""Pairs of `_POINTS`."""

_Pose = tuple[Person, int]
"""A person and one of their rows."""


def draw(scene: Scene, meshes: MeshPainter | None) -> QImage:
    """Without `meshes`, people are sticks."""
    picture = QImage(QSize(*scene.viewpoint.size) * scene.pixel_ratio, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(scene.pixel_ratio)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _draw_floor(painter, scene.viewpoint, scene.colours)
        if scene.take:
            _draw_take(painter, scene, scene.take, meshes if scene.solid else None)
    return picture


def _draw_take(painter: QPainter, scene: Scene, take: Take, meshes: MeshPainter | None) -> None:
    view, chosen = scene.viewpoint, scene.chosen
    if scene.camera:
        draw_lines(painter, view.project_lines(_frustum(take, scene.frame)), scene.colours.muted)
        if take.camera.moved:
            draw_lines(painter, view.project_lines(_camera_path(take, scene.frame)), scene.colours.muted)
    if scene.trail and chosen and not chosen.hidden:
        draw_lines(painter, view.project_lines(_trail(chosen, scene.frame)), scene.colours.accent, 1.5)
    poses = [pose for person in take.people if (pose := _pose_of(person, scene.frame))]
    own = _pose_of(chosen, scene.frame)
    ghost = _pose_of(scene.highlights.ghost, scene.frame) if own else None
    offset = view.axes[0] * (ghost[0].height * _GHOST_OFFSET if ghost and scene.highlights.beside else 0)
    if meshes and poses:
        bodies = [_body(*pose, chosen=pose == own) for pose in poses]
        shadows = [Mesh(_shadow_of(body.vertices), body.faces, np.zeros(3), 0.25, shadow=True) for body in bodies]
        meshes.paint(painter, [*shadows, *bodies, *([_ghost(*ghost, offset)] if ghost else [])], view)
    else:
        if ghost:
            draw_lines(painter, view.project_lines((_points(*ghost) + offset)[_BONES]), theme.GHOST, 3)
        for person, row in sorted(poses, key=lambda pose: pose[0].root[pose[1]] @ view.axes[2]):
            _draw_sticks(painter, scene, person, row)
    if own and scene.highlights.joints:
        painter.setPen(QPen(QColor("black"), 1.5))
        pixels = view.project(_points(*own)[list(scene.highlights.joints)])
        for (x, y), colour in zip(pixels, theme.HIGHLIGHTS, strict=True):
            painter.setBrush(QColor(colour))
            painter.drawEllipse(QPointF(x, y), 7, 7)


def _draw_floor(painter: QPainter, view: Viewpoint, colours: theme.Theme) -> None:
    """Squares of one metre at Y = 0, which fade with distance. It hides nothing that is under it."""
    whole, origin = QRectF(0, 0, *view.size), view.centre * [1, 0, 1]
    if abs(view.elevation) < 1 and not view.perspective:  # Seen edge on.
        painter.fillRect(whole, QColor(colours.base))
        painter.fillRect(QRectF(0, view.project(origin)[1], whole.width(), 1), QColor(colours.muted))
        return
    reach = _FLOOR_SPANS * max(view.span, STATURE)
    half = np.ceil(1.5 * reach)
    steps = np.arange(-half, half + 1)
    lines = np.stack(np.broadcast_arrays(steps[:, None], 0, [-half, half]), -1)
    painter.fillRect(whole, QColor(colours.floor))
    grid = np.vstack([lines, lines[..., ::-1]]) + origin.round()
    draw_lines(painter, view.project_lines(grid), theme.faded(colours.muted, 0.35), 0)
    far, near = view.project(origin + np.outer([reach, 0.1 * reach], np.cross([0, 1, 0], view.axes[0])))[:, 1]
    fog = QLinearGradient(0, far, 0, near)
    fog.setStops([(0, QColor(colours.base)), (1, theme.faded(colours.base, 0))])
    painter.fillRect(whole, fog)


def _draw_sticks(painter: QPainter, scene: Scene, person: Person, row: int) -> None:
    """Farthest first. A planted joint is larger."""
    view, points = scene.viewpoint, _points(person, row)
    palette = np.array([_rgb(theme.side_colour(name, scene.colours.text)) for name in _POINTS])
    seen = person.confidence[row, [JOINT[name] for name in _POINTS]] > 0
    colours = [QColor.fromRgbF(*colour) for colour in _tinted(palette, seen, person is scene.chosen)]
    planted = [JOINT[name] for name, down in zip(CONTACTS, person.contacts[row], strict=True) if down]
    draw_lines(painter, view.project_lines(_shadow_of(points[_BONES])), theme.faded("black", 0.25), 3)
    pixels = view.project(points)
    for bone in _BONES[np.argsort(points[_BONES].sum(1) @ view.axes[2])]:
        if np.isfinite(pixels[bone]).all():
            draw_lines(painter, pixels[bone], colours[bone[1]], 3)
            painter.setPen(Qt.PenStyle.NoPen)
            for joint in bone[bone < len(JOINTS)]:
                radius = 6.5 if joint in planted else 3.5
                painter.setBrush(colours[joint])
                painter.drawEllipse(QPointF(*pixels[joint]), radius, radius)


def _pose_of(person: Person | None, frame: int) -> _Pose | None:
    row = row_of(person.frames, frame) if person and not person.hidden else None
    return (person, row) if person and row is not None else None


def _joints(person: Person, row: int) -> tuple[np.ndarray, np.ndarray]:
    positions, orientations = person.skeleton.forward_kinematics(person.root[[row]], person.rotations[[row]])
    return positions[0], orientations[0]


def _points(person: Person, row: int) -> np.ndarray:
    """Where `_POINTS` are."""
    joints, orientations = _joints(person, row)
    reach = np.einsum("jab,jb->ja", orientations[_TIPPED], list(TIPS.values())) * person.height / STATURE
    return np.vstack([joints, joints[_TIPPED] + reach])


@lru_cache(maxsize=32)
def _figure(offsets: bytes) -> mannequin.Mannequin:
    body = mannequin.build(Skeleton.body(np.frombuffer(offsets).reshape(-1, 3)))
    # A dense product would be shared among threads, and wait for cores that a capture is using.
    return replace(body, weights=csr_array(body.weights))


def _posed(person: Person, row: int) -> tuple[mannequin.Mannequin, np.ndarray, np.ndarray]:
    """The person's figure, its vertices in that row, and (V, 1) how brightly each is lit."""
    body = _figure(person.offsets.astype(float).tobytes())
    vertices, normals = body.posed(*_joints(person, row))
    return body, vertices, 0.68 + 0.32 * normals @ _LIGHT[:, None]


def _body(person: Person, row: int, chosen: bool) -> Mesh:
    body, vertices, light = _posed(person, row)
    seen = body.weights @ (person.confidence[row] > 0)
    return Mesh(vertices, body.faces, _tinted(mannequin.COLOURS[body.zones], seen, chosen) * light)


def _ghost(person: Person, row: int, offset: np.ndarray) -> Mesh:
    body, vertices, light = _posed(person, row)
    return Mesh(vertices + offset, body.faces, _rgb(theme.GHOST) * light, opacity=0.5)


def _shadow_of(points: np.ndarray) -> np.ndarray:
    """Their shadow on the floor. Points below the floor, as at the foot of stairs, stay where they are."""
    return np.minimum(points, [np.inf, 0, np.inf])


def _tinted(colours: np.ndarray, seen: np.ndarray, chosen: bool) -> np.ndarray:
    """Other people, and the parts that were not seen, are blended with grey."""
    strength = (0.35 + 0.65 * seen)[:, None] * (1 if chosen else 0.55)
    return strength * colours + (1 - strength) * 0.5


def _rgb(name: str) -> np.ndarray:
    colour = QColor(name)
    return np.array([colour.redF(), colour.greenF(), colour.blueF()])


def _trail(person: Person, frame: int) -> np.ndarray:
    """The lines of the hips' path, broken where the person is absent."""
    row = nearest_row(person.frames, frame)
    rows = np.arange(max(row - TRAIL_FRAMES, 0), min(row + TRAIL_FRAMES, len(person.frames) - 1))
    rows = rows[person.frames[rows + 1] - person.frames[rows] == 1]
    return person.root[np.stack([rows, rows + 1], axis=1)]


def _frustum(take: Take, frame: int) -> np.ndarray:
    """The lines of a small pyramid with the camera's field of view."""
    x, y = np.array([take.clip.width, take.clip.height]) / 2 / take.camera.focal
    points = 0.3 * np.array([(0, 0, 0), (-x, -y, 1), (x, -y, 1), (x, y, 1), (-x, y, 1)])
    ends = points[[[0, 1], [0, 2], [0, 3], [0, 4], [1, 2], [2, 3], [3, 4], [4, 1]]]
    return ends @ take.camera.rotations[frame].T + take.camera.positions[frame]


def _camera_path(take: Take, frame: int) -> np.ndarray:
    """The lines along its positions through the frame's shot, a few hundred at most."""
    positions = take.camera.positions[next(shot for shot in take.observations.shots if frame < shot.stop)]
    positions = positions[:: len(positions) // 300 + 1]
    return np.stack([positions[:-1], positions[1:]], axis=1)
