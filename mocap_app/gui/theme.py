"""The light and the dark look."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

# From Okabe and Ito's set, which stays distinct under every common kind of colour blindness.
SIDES = {"left": "#e69f00", "right": "#56b4e9"}
DOUBT = "#cc79a7"
TRUNK = "#d9dde3"


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    raised: str
    line: str
    text: str
    muted: str
    accent: str


THEMES = {
    "dark": Theme("#22252a", "#17191d", "#30343b", "#3c414a", "#e6e8ec", "#99a0ab", "#14907a"),
    "light": Theme("#eff1f4", "#ffffff", "#e0e3e8", "#c6cbd3", "#1c2026", "#5f6773", "#0b806c"),
}

_STYLE = """
QMainWindow::separator {{ background: {window}; width: 5px; height: 5px; }}
QMainWindow::separator:hover {{ background: {accent}; }}
QDockWidget::title {{ background: {raised}; padding: 3px 8px; }}
QToolBar {{ border: none; spacing: 2px; padding: 2px 4px; }}
QToolBar::separator {{ background: {line}; width: 1px; margin: 5px 6px; }}
QToolButton {{ border: none; border-radius: 4px; padding: 4px; }}
QToolButton:hover {{ background: {raised}; }}
QToolButton:checked, QToolButton:pressed {{ background: {line}; }}
QPushButton {{ background: {raised}; border: 1px solid {line}; border-radius: 5px; padding: 5px 14px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton:default:enabled {{ background: {accent}; border-color: {accent}; color: white; }}
QPushButton[role="link"] {{ background: none; border-color: transparent; text-align: left; padding: 5px 8px; }}
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus {{ background: {raised}; }}
QCheckBox::indicator:unchecked {{ background: {base}; border: 1px solid {muted}; width: 12px; height: 12px; }}
QCheckBox {{ min-height: 22px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QProgressBar {{ background: {line}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QStatusBar::item {{ border: none; }}
QListWidget {{ border: 1px solid {line}; }}
QListWidget::item {{ padding: 6px; }}
QListWidget::item:selected {{ background: {accent}; color: white; }}
QLabel[role="muted"] {{ color: {muted}; }}
QLabel[role="heading"] {{ color: {muted}; font-weight: bold; padding-top: 6px; qproperty-indent: 0; }}
QLabel[role="title"] {{ font-size: 26pt; }}
QFrame#banner {{ background: {raised}; border-left: 4px solid {accent}; }}
QFrame#banner[topic="error"] {{ border-color: #d55e00; }}
QFrame#drop {{ background: {base}; border: 2px dashed {line}; border-radius: 12px; }}
"""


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
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(theme.text, 0.38))
    QApplication.setPalette(palette)
    return _STYLE.format(**vars(theme))


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def side_colour(name: str, otherwise: str = TRUNK) -> str:
    """The colour of a joint or keypoint."""
    return SIDES.get(name.partition("_")[0], otherwise)
