"""The corrections that a user can make, as data. They are kept in order and applied afresh to what was detected.

A range takes in `start` and leaves out `stop`; both are frame numbers.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Drag:
    person: int
    frame: int
    keypoint: str
    x: float
    y: float


@dataclass(frozen=True)
class SwapSides:
    person: int
    start: int
    stop: int


@dataclass(frozen=True)
class Discard:
    person: int
    start: int
    stop: int


@dataclass(frozen=True)
class SetContact:
    person: int
    side: str
    """`left` or `right`."""
    start: int
    stop: int
    planted: bool


@dataclass(frozen=True)
class Trim:
    """Keep this range only. The last trim counts."""

    start: int
    stop: int


@dataclass(frozen=True)
class Rename:
    person: int
    name: str


@dataclass(frozen=True)
class Hide:
    """A hidden person stays in the take, but is not drawn or exported."""

    person: int
    hidden: bool


@dataclass(frozen=True)
class Merge:
    """`other` is really `person`."""

    person: int
    other: int


@dataclass(frozen=True)
class Split:
    """From `frame` on, `person` is really someone else, who gets the number `other`."""

    person: int
    frame: int
    other: int


Edit = Drag | SwapSides | Discard | SetContact | Trim | Rename | Hide | Merge | Split
