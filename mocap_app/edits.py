"""The corrections that a user can make, as data. They are kept in order and applied afresh to what was detected.

A range takes in `start` and leaves out `stop`; both are frame numbers.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace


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


def unused_number(detected: Iterable[int], edits: Iterable[Edit]) -> int:
    """A person's number that neither a track nor an edit has used."""
    named = (getattr(edit, name, 0) for edit in edits for name in ("person", "other"))
    return max([0, *detected, *named]) + 1


def after_merges(number: int, edits: Iterable[Edit]) -> int:
    """The number that a person has in the end."""
    for edit in edits:
        if isinstance(edit, Merge) and edit.other == number:
            number = edit.person
    return number


def names(edits: Iterable[Edit]) -> dict[int, str]:
    """By number. Someone without a name takes that of the person who is merged into them."""
    given: dict[int, str] = {}
    for edit in edits:
        match edit:
            case Rename():
                given[edit.person] = edit.name
            case Merge() if edit.other in given:
                given.setdefault(edit.person, given.pop(edit.other))
    return given


def contacts(edits: Iterable[Edit]) -> list[SetContact]:
    """Each under the number that its frames have in the end."""
    made: list[SetContact] = []
    for edit in edits:
        match edit:
            case SetContact():
                made.append(edit)
            case Merge():
                made = [replace(each, person=after_merges(each.person, [edit])) for each in made]
            case Split():
                made = [part for each in made for part in _divided(each, edit) if part.start < part.stop]
    return made


def _divided(contact: SetContact, split: Split) -> list[SetContact]:
    if contact.person != split.person:
        return [contact]
    later = replace(contact, person=split.other, start=max(contact.start, split.frame))
    return [replace(contact, stop=min(contact.stop, split.frame)), later]
