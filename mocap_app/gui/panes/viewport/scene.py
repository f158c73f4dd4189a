"""Everything that one picture of the 3D view shows. None of it changes, so another thread can draw it."""

from dataclasses import dataclass

from mocap_app.gui.panes.viewport.viewpoint import Viewpoint
from mocap_app.gui.theme import Theme
from mocap_app.take import Person, Take


@dataclass(frozen=True)
class Highlights:
    """What the inspector adds."""

    joints: tuple[int, ...] = ()
    """Joints of the chosen person, to be shown in the colours of `theme.HIGHLIGHTS`."""
    ghost: Person | None = None
    beside: bool = True
    """Whether the ghost is drawn beside the chosen person, and not on top."""


@dataclass(frozen=True, eq=False)
class Scene:
    take: Take | None
    chosen: Person | None
    frame: int
    highlights: Highlights
    viewpoint: Viewpoint
    pixel_ratio: float
    colours: Theme
    solid: bool
    trail: bool
    camera: bool
