"""Preferences and recent files, and the folder that also holds the log and unsaved work."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

RECENT_FILES = 6


def folder() -> Path:
    return platformdirs.user_state_path("mocap-app", appauthor=False, ensure_exists=True)


def log_file() -> Path:
    return folder() / "window.log"


def store() -> QSettings:
    return QSettings(str(folder() / "window.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    """Newest first, without those that are gone."""
    names: list[str] = store().value("recent", [], list)  # type: ignore[assignment]
    return [Path(name) for name in names if os.access(name, os.R_OK)]


def add_recent(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    store().setValue("recent", [str(path) for path in paths][:RECENT_FILES])
