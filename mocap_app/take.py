"""A clip's result as plain arrays.

The world is in metres, right-handed, with Y up and the floor at Y = 0. The camera has x right, y down, z forward.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from mocap_app.camera.model import Camera
from mocap_app.edits import Edit, after_merges
from mocap_app.observations import Clip, Observations, Track
from mocap_app.settings import Settings
from mocap_app.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Person:
    number: int
    name: str
    hidden: bool
    track: Track
    """The 2D points that the motion came from, with the user's corrections."""
    height: float
    offsets: np.ndarray
    """(J, 3) the person's own `skeleton.OFFSETS`: symmetric, with limbs along the axes."""
    frames: np.ndarray
    """(F,) rising frame numbers: those of the track, and its short gaps."""
    root: np.ndarray
    """(F, 3) the hips, in the world."""
    rotations: np.ndarray
    """(F, J, 3, 3) each joint's rotation in its parent's frame."""
    confidence: np.ndarray
    """(F, J) 0 where the joint was inferred, not seen."""
    contacts: np.ndarray
    """(F, 4) True where a joint of `skeleton.CONTACTS` is planted."""
    doubt: np.ndarray
    """(F,) from 0 to 1; a frame above 0.5 is worth checking."""

    @cached_property
    def skeleton(self) -> Skeleton:
        """The joints that `rotations` move. Exporters take theirs from it."""
        return Skeleton.body(self.offsets, self.height)

    @cached_property
    def positions(self) -> np.ndarray:
        """(F, J, 3) in the world."""
        return self.skeleton.forward_kinematics(self.root, self.rotations)[0]

    @cached_property
    def filled(self) -> np.ndarray:
        """(F,) True where the person was not seen and the pose bridges a short gap."""
        return ~np.isin(self.frames, self.track.frames)

    def during(self, frames: range) -> "Person":
        rows = slice(*np.searchsorted(self.frames, [frames.start, frames.stop]))
        by_frame = ("frames", "root", "rotations", "confidence", "contacts", "doubt")
        return replace(self, track=self.track.within(frames), **{name: getattr(self, name)[rows] for name in by_frame})


@dataclass(frozen=True, eq=False)
class Refinement:
    """APP's corrections. They are kept because they need the video, and take far longer than the lifter does."""

    weights: str
    """The SHA-256 of APP's file."""
    frames: np.ndarray
    """(n,) the frame of each image that was read."""
    hosts: np.ndarray
    """(n, J, 3) the lifter's pose there, in the camera's axes."""
    shifts: np.ndarray
    """(n, S, J, 3) what APP added to it, and to the poses that share its image."""
    behind: bool
    """Whether an edit has changed poses that APP has yet to refine again."""


@dataclass(frozen=True, eq=False)
class Take:
    observations: Observations
    """As detected, before any edit."""
    settings: Settings
    edits: tuple[Edit, ...]
    times: np.ndarray
    """(N,) each frame's time in real seconds: the clip's, unless it is slow motion."""
    camera: Camera
    people: tuple[Person, ...]
    """The main person first."""
    notes: tuple[str, ...] = ()
    """What the user should know: what was assumed, that the camera moved."""
    refinement: Refinement | None = None

    @property
    def clip(self) -> Clip:
        return self.observations.clip

    @property
    def behind(self) -> bool:
        """Whether APP has yet to catch up with an edit."""
        return self.refinement is not None and self.refinement.behind

    @property
    def numbers(self) -> list[int]:
        return [person.number for person in self.people]

    @property
    def measured(self) -> Person | None:
        """The person whose height was stated, if there is one and they are still in the take."""
        number = after_merges(self.settings.tied(self.numbers).height_of or 0, self.edits)
        return next((person for person in self.people if person.number == number), None)

    @property
    def unfinished(self) -> range:
        """The frames that a stopped capture has yet to read."""
        stop = self.clip.between(self.settings.start, self.settings.end).stop
        return range(stop if self.observations.stopped_at is None else self.observations.stopped_at, stop)

    @property
    def unfinished_note(self) -> str:
        """Empty for a capture that is whole."""
        left = self.unfinished
        return f"The capture was stopped before its end: frames {left[0]} to {left[-1]} are not done." if left else ""

    def during(self, frames: range) -> "Excerpt":
        """The motion in these frames alone, to export. Unlike a trim, it solves nothing again."""
        people = tuple(part for person in self.people if len((part := person.during(frames)).frames))
        return Excerpt(**{**vars(self), "people": people, "whole": self})

    def export(self, path: str | PathLike[str], **options: Any) -> list[Path]:
        """Write the format that the suffix stands for, with fields of `ExportOptions`. Gives every file written."""
        pipeline = resolve_name("mocap_app.pipeline")  # By name, since the pipeline depends on this module.
        return pipeline.export(self, Path(path), pipeline.options_for(**options))


@dataclass(frozen=True, eq=False)
class Excerpt(Take):
    whole: Take = field(kw_only=True)
    """The take that it is a part of, which shows where the floor is."""
