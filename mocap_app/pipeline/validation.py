"""The values that each setting may take."""

import math
from numbers import Integral, Real
from pathlib import Path

from mocap_app import registry
from mocap_app.errors import MocapError
from mocap_app.settings import DEVICES, RANGES, Settings


def check_settings(settings: Settings) -> None:
    """Raise `MocapError` for the first setting that makes no sense."""
    for name, (lowest, highest, unit) in RANGES.items():
        value = getattr(settings, name)
        if value is None and getattr(Settings, name) is None:
            continue
        if isinstance(value, bool) or not isinstance(value, Real) or not lowest <= float(value) <= highest:
            bounds = f"from {lowest} to {highest}" if highest < math.inf else f"at least {lowest}"
            raise MocapError(f"{name.replace('_', ' ')} must be {bounds}{unit}, not {value!r}")
    if not isinstance(settings.stride, Integral):
        raise MocapError(f"stride must be a whole number, not {settings.stride!r}")
    if settings.height_of is not None and not (isinstance(settings.height_of, Integral) and settings.height_of > 0):
        raise MocapError(f"height_of must be a person's number, not {settings.height_of!r}")
    if settings.end is not None and settings.end <= (settings.start or 0):
        raise MocapError(f"end must be later than start, but {settings.end:g} is not after {settings.start or 0:g}")
    if not isinstance(settings.mirrored, bool):
        raise MocapError(f"mirrored must be True or False, not {settings.mirrored!r}")
    if settings.person not in ("all", "main") and not (settings.person.isdecimal() and int(settings.person) > 0):
        raise MocapError(f"person must be all, main or a number from 1 up, not {settings.person!r}")
    if settings.device not in DEVICES:
        raise MocapError(f"device must be one of {', '.join(DEVICES)}, not {settings.device!r}")
    if settings.model not in registry.models() and not Path(settings.model).is_file():
        raise MocapError(f"model must be {', '.join(registry.models())} or a weights file, not {settings.model!r}")
