"""What the inspector finds. L counts APP's layers, J the joints, and P the points that it reads round each joint."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mocap_app.skeleton import JOINTS
from mocap_app.take import Person

Numbers = dict[str, np.ndarray]
"""The arrays of an NPZ file."""


@dataclass(frozen=True, eq=False)
class Sampling:
    """Where APP read. Points are in the crop's units: (0, 0) is the top left of `image` and of every map."""

    frame: int
    """Whose image it is. Frames that APP has no image for share the nearest one."""
    crop: np.ndarray
    """(4,) as in `Track.crops`."""
    image: np.ndarray
    """(size, size, 3) what the detector was given: upright, and the right way round if the clip is mirrored."""
    maps: list[np.ndarray]
    """(C, H, W) each, finest first."""
    strengths: list[np.ndarray]
    """(H, W) each: the root mean square of a map's channels, once APP has standardised them."""
    start: np.ndarray
    """(J, P, 2)"""
    learned: np.ndarray
    """(L, J, P, 2)"""
    offsets: np.ndarray
    """(L, J, P, 2) what each layer added to `start`, or without pose awareness to a grid in the crop's middle."""
    start_pixels: np.ndarray
    """`start` in the video."""
    learned_pixels: np.ndarray
    shift: np.ndarray
    """(J, 3) the metres that APP adds to its host's pose, in the camera's axes."""

    @property
    def offset_lengths(self) -> np.ndarray:
        """(L, J, P) in the video's pixels."""
        return np.linalg.norm(self.offsets, axis=-1) * self.crop[2]

    def numbers(self) -> Numbers:
        names = ("crop", "image", "start", "learned", "offsets", "start_pixels", "learned_pixels", "shift")
        return {
            "joints": np.array(JOINTS),
            "image_frame": np.array(self.frame),
            **{name: getattr(self, name) for name in (*names, "offset_lengths")},
            **{f"map_{level}": values for level, values in enumerate(self.maps, 1)},
        }


@dataclass(frozen=True, eq=False)
class Attention:
    """The maps of one part of a network."""

    title: str
    about: str
    layers: list[np.ndarray]
    """(heads, queries, keys) each. A row sums to 1."""
    names: tuple[str, ...] = ()
    """Of the joints or keypoints along both axes. Empty if the axes are time."""
    seconds: list[np.ndarray] = field(default_factory=list)
    """For each layer over time, how long after the frame each query and key is."""

    def map(self, layer: int, head: int | None) -> np.ndarray:
        """Layers and heads count from 1. With no head, their mean."""
        heads = self.layers[layer - 1]
        return heads[head - 1] if head else heads.mean(0)

    def labels(self, layer: int) -> list[str]:
        return [name.replace("_", " ") for name in self.names] or [f"{s:+.2f} s" for s in self.seconds[layer - 1]]

    def numbers(self, prefix: str) -> Numbers:
        return (
            {f"{prefix}_layer_{n}": values for n, values in enumerate(self.layers, 1)}
            | {f"{prefix}_seconds_{n}": values for n, values in enumerate(self.seconds, 1)}
            | ({f"{prefix}_names": np.array(self.names)} if self.names else {})
        )


@dataclass(frozen=True, eq=False)
class Inspection:
    person: int
    frame: int
    sampling: Sampling | None = None
    attention: dict[str, Attention] = field(default_factory=dict)
    """By part: `app`, then the host's, which for MOTT are `ste`, `htt` and `jttt`."""
    notes: tuple[str, ...] = ()
    """Why something is missing, or how what is here differs from what went into the take."""

    def attention_numbers(self) -> Numbers:
        return {key: values for name, part in self.attention.items() for key, values in part.numbers(name).items()}


@dataclass(frozen=True, eq=False)
class Comparison:
    """One person as the lifter alone and as APP have them, in the take's world and with the take's hips."""

    host: str
    """The lifter's name."""
    alone: Person
    with_app: Person
    take_has_app: bool
    times: np.ndarray
    """(F,) for the person's frames."""
    camera: np.ndarray
    """(F, 3, 3) from the camera's axes to the world's."""

    @property
    def ghost(self) -> Person:
        """The one that is not the take's own."""
        return self.alone if self.take_has_app else self.with_app

    @cached_property
    def distances(self) -> np.ndarray:
        """(F, J) in millimetres."""
        return 1000 * np.linalg.norm(self.with_app.positions - self.alone.positions, axis=-1)

    @cached_property
    def mean(self) -> np.ndarray:
        """(F,) over the joints."""
        return self.distances.mean(1)

    @cached_property
    def farthest(self) -> np.ndarray:
        return self.distances.max(1)

    def numbers(self) -> Numbers:
        return {
            "joints": np.array(JOINTS),
            "frames": self.alone.frames,
            "times": self.times,
            "alone": self.alone.positions,
            "with_app": self.with_app.positions,
            "distances": self.distances,
        }
