"""The two visuals that vispy lacks: an endless floor, and a mesh that is cheap to pose anew in every frame."""

from typing import Any

import numpy as np
from vispy import gloo, scene, visuals
from vispy.color import Color

FLOOR_RADIUS = 9.0

_FLOOR_VERTEX = """
attribute vec2 corner;
uniform vec2 centre;
uniform float radius;
varying vec2 place;
varying vec2 outward;
void main() {
    outward = corner;
    place = centre + radius * corner;
    gl_Position = $transform(vec4(place.x, 0.0, place.y, 1.0));
}
"""
_FLOOR_FRAGMENT = """
uniform vec3 colour;
varying vec2 place;
varying vec2 outward;
void main() {
    vec2 pixels = abs(fract(place - 0.5) - 0.5) / fwidth(place);
    float line = 1.0 - min(min(pixels.x, pixels.y), 1.0);
    float fade = 1.0 - smoothstep(0.2, 1.0, length(outward));
    gl_FragColor = vec4(colour, (0.16 + 0.4 * line) * fade);
}
"""
_SKIN_VERTEX = """
attribute vec3 position;
attribute vec3 colour;
varying vec3 shade;
void main() {
    shade = colour;
    gl_Position = $transform(vec4(position, 1.0));
}
"""
_SKIN_FRAGMENT = """
varying vec3 shade;
void main() {
    gl_FragColor = vec4(shade, 1.0);
}
"""


class _Triangles(visuals.Visual):
    def __init__(self, vertex: str, fragment: str) -> None:
        super().__init__(vertex, fragment)
        self._draw_mode = "triangles"

    def _prepare_transforms(self, view: Any) -> None:
        view.view_program.vert["transform"] = view.get_transform()

    def _prepare_draw(self, view: Any) -> None:
        pass


class FloorVisual(_Triangles):
    """Squares of one metre at Y = 0, which fade away from a centre. It hides nothing that is under it."""

    def __init__(self) -> None:
        super().__init__(_FLOOR_VERTEX, _FLOOR_FRAGMENT)
        self.shared_program["corner"] = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)], np.float32)
        self.shared_program["radius"] = FLOOR_RADIUS
        self.set_gl_state("translucent", depth_test=False)

    def set_data(self, centre: np.ndarray, colour: str) -> None:
        self.shared_program["centre"] = centre[[0, 2]]
        self.shared_program["colour"] = Color(colour).rgb


class SkinVisual(_Triangles):
    def __init__(self, depth_test: bool) -> None:
        super().__init__(_SKIN_VERTEX, _SKIN_FRAGMENT)
        self._index_buffer = gloo.IndexBuffer()
        self._positions = self.shared_program["position"] = gloo.VertexBuffer(np.zeros((1, 3), np.float32))
        self._colours = gloo.VertexBuffer(np.zeros((1, 3), np.float32))
        self.set_gl_state("opaque", depth_test=depth_test, cull_face=True)

    def set_data(self, vertices: np.ndarray, faces: np.ndarray, colours: np.ndarray) -> None:
        self._index_buffer.set_data(faces.astype(np.uint32))
        for name, buffer, values in (("position", self._positions, vertices), ("colour", self._colours, colours)):
            buffer.set_data(np.ascontiguousarray(np.broadcast_to(values, vertices.shape), np.float32))
            self.shared_program[name] = buffer


Floor = scene.visuals.create_visual_node(FloorVisual)
Skin = scene.visuals.create_visual_node(SkinVisual)
