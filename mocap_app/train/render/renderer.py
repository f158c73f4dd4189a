"""Draws people and scenery with OpenGL, without a display."""

import sys
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from mocap_app.errors import MocapError
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.skeleton import JOINT
from mocap_app.train.render.appearance import ClothedMesh

# Spheres inside the body give its shadows and ambient occlusion: (joint, joint, share of the way, radius)
_SPHERES = [
    *((JOINT[name], JOINT[name], 0, 0.105) for name in ("hips", "spine", "chest", "upper_chest")),
    (JOINT["neck"], JOINT["head"], 1.5, 0.085),
    *((arm.middle, arm.end, 1.3, 0.035) for arm in ARMS),
    *(
        (start, end, share, radius)
        for limbs, radii in ((ARMS, (0.045, 0.038)), (LEGS, (0.07, 0.05)))
        for limb in limbs
        for (start, end), radius in zip(pairwise(limb.joints), radii, strict=True)
        for share in (0.2, 0.55, 0.9)
    ),
]

_VERTEX = """#version 330
uniform mat4 camera;
uniform vec3 sun, sunlight, sky, ground;
uniform vec4 spheres[SPHERES];
in vec3 position, normal;
in vec4 paint;
out vec3 place, light;
out vec4 where;
void main() {
    gl_Position = camera * vec4(position, 1);
    vec3 n = normalize(normal);
    float open = 1, lit = max(dot(n, sun), 0);
    for (int i = 0; i < SPHERES; i++) {
        vec3 to = spheres[i].xyz - position;
        float radius = spheres[i].w, far = max(length(to), radius), along = dot(to, sun);
        open *= 1 - 0.8 * max(dot(n, to), 0) * radius * radius / (far * far * far);
        if (along > radius) lit *= smoothstep(0.5 * radius, 1.3 * radius + 0.1 * along, length(to - along * sun));
    }
    light = pow(mix(ground, sky, 0.5 + 0.5 * n.y) * open + sunlight * lit, vec3(0.6));
    place = position;
    where = paint;
}"""
_PERSON = """#version 330
uniform sampler2D picture;
uniform vec3 hair;
in vec3 light;
in vec4 where;
out vec3 colour;
void main() {
    vec3 cloth = texture(picture, vec2((where.x + step(where.z, 0)) / 2, where.y)).rgb;
    colour = light * mix(cloth, hair, smoothstep(0.35, 0.65, where.w));
}"""
_SCENERY = """#version 330
uniform sampler2D picture;
uniform vec3 feet[2];
in vec3 place, light;
in vec4 where;
out vec3 colour;
void main() {
    vec3 a = place - feet[0], b = place - feet[1];
    colour = light * texture(picture, where.xy).rgb * (1 - 0.35 / (1 + 18 * dot(a, a)) - 0.35 / (1 + 18 * dot(b, b)));
}"""


@dataclass(frozen=True, eq=False)
class Surface:
    """A static mesh."""

    corners: np.ndarray
    """(3 * triangles, 8) position, normal and place in the texture."""
    texture: np.ndarray


@dataclass(frozen=True, eq=False)
class Light:
    sun: np.ndarray
    """The direction towards it."""
    sunlight: np.ndarray
    sky: np.ndarray
    ground: np.ndarray


class Renderer:
    def __init__(self, width: int, height: int) -> None:
        import moderngl

        try:
            backend: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
            gl: Any = moderngl.create_context(standalone=True, **backend)
        except Exception as error:  # The library raises nothing narrower.
            raise MocapError(f"rendering needs OpenGL; on Debian install libegl1 and libgl1 ({error})") from error
        self._gl = gl
        gl.gc_mode = "context_gc"  # With "auto", an old context's objects would be freed in the current one.
        gl.enable(moderngl.DEPTH_TEST)
        self.width, self.height = width, height
        self._target = gl.simple_framebuffer((width, height))
        self._target.use()
        vertex = _VERTEX.replace("SPHERES", str(len(_SPHERES)))
        self._person, self._scenery = (gl.program(vertex, fragment) for fragment in (_PERSON, _SCENERY))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._gl.release()

    def set_scene(self, people: list[ClothedMesh], scenery: list[Surface], light: Light) -> None:
        """Set what `draw` will draw."""
        self._gl.gc()
        for program in (self._person, self._scenery):
            for name, value in vars(light).items():
                program[name].value = tuple(value)
        self._people = []
        for person in people:
            moving = self._gl.buffer(reserve=24 * len(person.vertices), dynamic=True)
            content = [(moving, "3f 3f", "position", "normal"), (self._buffer(person.paint), "4f", "paint")]
            mesh = self._gl.vertex_array(self._person, content, self._gl.buffer(person.faces.astype("i4")))
            self._people.append((person, moving, mesh, self._texture(person.texture)))
        self._surfaces = []
        for surface in scenery:
            content = [(self._buffer(surface.corners), "3f 3f 2f", "position", "normal", "paint")]
            self._surfaces.append((self._gl.vertex_array(self._scenery, content), self._texture(surface.texture)))

    def draw(
        self, poses: list[tuple[np.ndarray, np.ndarray]], axes: np.ndarray, position: np.ndarray, focal: float
    ) -> np.ndarray:
        """A picture of each person's joint positions and orientations. The first person casts shadows."""
        near, far = 0.1, 300.0
        lens = np.diag([2 * focal / self.width, 2 * focal / self.height, (far + near) / (far - near), 0])
        lens[2:, 2:] += [[0, -2 * far * near / (far - near)], [1, 0]]
        camera = lens @ np.block([[axes.T, -(position @ axes)[:, None]], [np.zeros(3), 1]])
        for program in (self._person, self._scenery):
            program["camera"].write(camera.T.astype("f4").tobytes())
        joints = poses[0][0]
        self._scenery["feet"].write(joints[[leg.end for leg in LEGS]].astype("f4").tobytes())
        spheres = [(*(joints[a] + share * (joints[b] - joints[a])), radius) for a, b, share, radius in _SPHERES]
        self._person["spheres"].write(np.array(spheres, "f4").tobytes())
        self._target.clear(0.75, 0.82, 0.9)
        for (person, moving, mesh, texture), pose in zip(self._people, poses, strict=True):
            moving.write(person.posed(*pose).astype("f4"))
            self._person["hair"].value = tuple(person.hair)
            texture.use()
            mesh.render()
        for mesh, texture in self._surfaces:
            texture.use()
            mesh.render()
        return np.frombuffer(self._target.read(components=4), np.uint8).reshape(self.height, self.width, 4)

    def _buffer(self, values: np.ndarray) -> Any:
        return self._gl.buffer(np.ascontiguousarray(values, "f4"))

    def _texture(self, picture: np.ndarray) -> Any:
        return self._gl.texture(picture.shape[1::-1], 3, picture.tobytes())
