"""Draws meshes with vispy, into a picture that is no larger than they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QImage, QOffscreenSurface, QOpenGLContext, QPainter
from PySide6.QtOpenGL import QOpenGLFramebufferObject
from vispy import gloo
from vispy.gloo.context import FakeCanvas, set_current_canvas

from mocap_app.gui.panes.viewport.viewpoint import NEAREST, Viewpoint

_VERTEX = """
attribute vec4 position;
attribute vec3 colour;
varying vec3 shade;
void main() {
    shade = colour;
    gl_Position = position;
}
"""
_FRAGMENT = """
uniform float opacity;
varying vec3 shade;
void main() {
    gl_FragColor = opacity * vec4(shade, 1.0);
}
"""
_SUPERSAMPLING = 2
"""The supersampling factor on a screen of low pixel density."""


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray
    """(V, 3) in the world."""
    faces: np.ndarray
    colours: np.ndarray
    """(V, 3) or (3,), from 0 to 1."""
    opacity: float = 1
    shadow: bool = False
    """A shadow hides nothing, and is no darker where it overlaps itself."""


class MeshPainter:
    """All of its methods belong on one thread."""

    def __init__(self, surface: QOffscreenSurface) -> None:
        self._surface = surface
        self._context = QOpenGLContext()
        self._context.create()
        self._canvas = FakeCanvas()
        self._faces = gloo.IndexBuffer()

    @cached_property
    def _program(self) -> gloo.Program:
        return gloo.Program(_VERTEX, _FRAGMENT)

    def paint(self, painter: QPainter, meshes: Sequence[Mesh], viewpoint: Viewpoint) -> None:
        screen = painter.device().devicePixelRatio()
        supersampling = _SUPERSAMPLING if screen < _SUPERSAMPLING else 1
        projected = [viewpoint.homogeneous(mesh.vertices) for mesh in meshes]
        corner, size = _bounds(np.vstack(projected), viewpoint, screen)
        if size.min() > 0:
            for points in projected:
                points[:, :2] = ((screen * points[:, :2] - corner * points[:, 3:]) * 2 / size - points[:, 3:]) * [1, -1]
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            picture = self._render(meshes, projected, (supersampling * size).tolist())
            painter.drawImage(QRectF(*corner / screen, *size / screen), picture)

    def close(self) -> None:
        self._context.doneCurrent()

    def _render(self, meshes: Sequence[Mesh], positions: list[np.ndarray], size: list[int]) -> QImage:
        self._context.makeCurrent(self._surface)
        set_current_canvas(self._canvas)
        self._canvas.flush()  # Now, or vispy would later unbind the target.
        target = QOpenGLFramebufferObject(QSize(*size), QOpenGLFramebufferObject.Attachment.CombinedDepthStencil)
        target.bind()
        gloo.set_viewport(0, 0, *size)
        gloo.set_state(cull_face=True, blend_func=("one", "one_minus_src_alpha"))
        gloo.clear(color=(0, 0, 0, 0))
        for mesh, position in zip(meshes, positions, strict=True):
            self._program["position"] = position.astype(np.float32)
            self._program["colour"] = np.broadcast_to(mesh.colours, mesh.vertices.shape).astype(np.float32, order="C")
            self._program["opacity"] = mesh.opacity
            self._faces.set_data(mesh.faces.astype(np.uint32))
            gloo.set_state(depth_test=not mesh.shadow, blend=mesh.opacity < 1 and not mesh.shadow)
            self._program.draw("triangles", self._faces)
        # Qt's `toImage` would hold the interpreter lock while the driver draws, and so stall the window.
        rgba = np.ascontiguousarray(gloo.read_pixels((0, 0, *size)))
        view = QImage(rgba.data, size[0], size[1], QImage.Format.Format_RGBA8888_Premultiplied)
        return view.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def _bounds(clip_space: np.ndarray, viewpoint: Viewpoint, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """The corner and size of the part of the picture that these points cover, in the screen's own pixels."""
    pixels = (clip_space[:, :2] / np.maximum(clip_space[:, 3:], NEAREST)).T.copy()
    low, high = ratio * np.clip([pixels.min(1), pixels.max(1)], 0, viewpoint.size)
    return np.floor(low), (np.ceil(high) - np.floor(low)).astype(int)
