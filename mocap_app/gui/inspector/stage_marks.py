"""What the inspector draws in the 3D view: lit joints, and the ghost."""

import numpy as np
from vispy import scene
from vispy.color import Color

from mocap_app.gui.frames import row_of
from mocap_app.gui.inspector.compare import GHOST
from mocap_app.gui.inspector.marks import LIT
from mocap_app.gui.shaders import Skin
from mocap_app.gui.stage import Stage, posed_body
from mocap_app.skeleton import JOINT
from mocap_app.take import Person

_ASIDE = 0.55
"""How far the ghost stands from the person, as a share of their height."""
_OPACITY = 0.5
# The skeleton's joint for each keypoint that is not one itself.
_NEAREST = {"nose": "head", "eye": "head", "ear": "head", "heel": "ankle", "big_toe": "toe"}
_NEAREST |= {"index": "wrist", "pinky": "wrist"}


def joint_for(name: str) -> int:
    side, _, part = name.partition("_")
    nearest = _NEAREST.get(part or name)
    return JOINT[name if not nearest else nearest if nearest in JOINT else f"{side}_{nearest}"]


class StageMarks:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.ghost = Skin(True, parent=stage.world)
        self.ghost.update_gl_state(
            blend=True, blend_func=("constant_alpha", "one_minus_constant_alpha"), blend_color=(0, 0, 0, _OPACITY)
        )
        self.rings = scene.Markers(parent=stage.world)
        self.rings.set_gl_state("translucent", depth_test=False)
        self.lit_places = np.empty((0, 3))
        for order, visual in enumerate((self.ghost, self.rings), 100):
            visual.order, visual.visible = order, False

    def draw(self, frame: int, person: Person | None, lit: tuple[str, ...], ghost: Person | None, beside: bool) -> None:
        row = row_of(person.frames, frame) if person and not person.hidden else None
        self.rings.visible, self.ghost.visible = row is not None and bool(lit), False
        if person and row is not None and lit:
            self.lit_places = person.positions[row, [joint_for(name) for name in lit]]
            self.rings.set_data(self.lit_places, face_color=LIT, edge_color="black", edge_width=1.5, size=15)
        if ghost and row is not None and (row := row_of(ghost.frames, frame)) is not None:
            body, points, light = posed_body(ghost, row)
            turn = np.radians(self._stage.camera.azimuth)
            rightward = np.array([np.cos(turn), 0, -np.sin(turn)])
            points = points + beside * _ASIDE * ghost.height * rightward
            self.ghost.set_data(points, body.faces, Color(GHOST).rgb * light[:, None])
            self.ghost.visible = True
        self._stage.canvas.update()
