"""Loads what installed packages offer by entry point, and says why one is left out."""

import logging
from collections.abc import Callable, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from mocap_app.errors import MocapError

Check = Callable[[Any, Mapping[str, Any]], str | None]
"""Given an entry and those before it. Gives what is wrong with it, if anything; `{entry}` stands for its path."""


def offered(kind: str) -> list[EntryPoint]:
    return sorted(entry_points(group=f"mocap_app.{kind}"), key=lambda point: point.name)


def load(point: EntryPoint, taken: Mapping[str, Any], check: Check) -> Any:
    try:
        if not (fault := "its name is taken" if point.name in taken else check(entry := point.load(), taken)):
            return entry
    except (Exception, SystemExit) as error:
        logging.getLogger(__name__).debug("Plugin %s failed to load", point.value, exc_info=True)
        fault = ("" if isinstance(error, MocapError) else f"{type(error).__name__}: ") + " ".join(str(error).split())
    package = point.dist.name if point.dist else point.module
    raise MocapError(f"The plugin {point.name} from {package} was left out: {fault.replace('{entry}', point.value)}")


def load_all(kind: str, built_in: Mapping[str, Any], check: Check) -> tuple[dict[str, Any], list[str]]:
    """The built-in entries with the plugins', and a line for each plugin that was left out."""
    entries, broken = dict(built_in), []
    for point in offered(kind):
        try:
            entries[point.name] = load(point, entries, check)
        except MocapError as error:
            broken.append(str(error))
    return entries, broken
