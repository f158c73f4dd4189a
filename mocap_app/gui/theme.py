"""The light and dark themes."""

from dataclasses import dataclass

from PySide6.QtCore import QDir, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from mocap_app.system.files import RESOURCES

# Colours that are seen together stay distinct under each kind of colour blindness, and a test checks it.
SIDES = {"left": "#e69f00", "right": "#56b4e9"}
"""From Okabe and Ito's set."""
TRUNK = "#d9dde3"
DOUBT = "#f2a0c8"
GHOST = "#a98bff"
HIGHLIGHTS = ("#fde725", "#ffffff")
"""Of the joint that attends, and of the one attended to."""


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    raised: str
    floor: str
    line: str
    text: str
    muted: str
    accent: str
    danger: str


THEMES = {
    "dark": Theme("#22252a", "#17191d", "#30343b", "#2d3037", "#3c414a", "#e6e8ec", "#99a0ab", "#12866f", "#ff8a50"),
    "light": Theme("#eff1f4", "#ffffff", "#e0e3e8", "#e9ebef", "#c6cbd3", "#1c2026", "#5f6773", "#0b806c", "#b83f00"),
}


def current() -> Theme:
    return THEMES["dark" if QApplication.palette().window().color().lightness() < 128 else "light"]


def system_choice() -> str:
    """Dark, which suits video, unless the desktop asks for light."""
    return "light" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light else "dark"


def apply(name: str) -> str:
    """Give the application that theme's palette, and return the style sheet that goes with it."""
    theme, role = THEMES[name], QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for colour, roles in (
        (theme.base, (role.Base, role.ToolTipBase)),
        (theme.accent, (role.Highlight, role.Accent, role.Link)),
        (theme.muted, (role.PlaceholderText,)),
        ("white", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText, role.ToolTipText):
        palette.setColor(each, QColor(theme.text))
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(theme.text, 0.45))
    QApplication.setPalette(palette)
    QDir.setSearchPaths("style", [str(RESOURCES / "style")])
    sheet = (RESOURCES / "style" / "window.qss").read_text(encoding="utf-8")
    for colour, value in vars(theme).items():
        sheet = sheet.replace(f"@{colour}", value)
    return sheet


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def side_colour(name: str, otherwise: str = TRUNK) -> str:
    """The colour of a joint or keypoint."""
    return SIDES.get(name.partition("_")[0], otherwise)
