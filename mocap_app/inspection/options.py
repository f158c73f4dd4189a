"""Which of an inspection's values a figure shows."""

from dataclasses import dataclass

PANELS = ("sampling", "attention", "compare")
FORMATS = ("png", "svg", "npz")


@dataclass(frozen=True)
class FigureOptions:
    layers: tuple[int, ...] = ()
    """From 1. Empty for all."""
    joint: str | None = None
    """The one whose points are drawn. None for all."""
    part: str | None = None
    """Whose attention: a key of `Inspection.attention`. None for the first."""
    head: int | None = None
    """From 1. None for their mean."""
    scale_each: bool = False
    """Whether each attention map is scaled to run from 0 to 1, as in APP's paper."""

    def layers_of(self, count: int) -> list[int]:
        return [layer for layer in self.layers if layer <= count] or list(range(1, count + 1))
