"""Messages across the top of the window. They never block it."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from mocap_app.errors import MocapError
from mocap_app.gui.state import preferences
from mocap_app.gui.widgets.controls import button, icon_button, label, open_in_desktop
from mocap_app.gui.widgets.layouts import NO_MARGINS, hbox, vbox
from mocap_app.gui.workers.worker import explain

Choices = Mapping[str, Callable[[], object]]


class Banners(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._banners: dict[str, tuple[QFrame, str]] = {}
        self._column = vbox(spacing=1, margins=NO_MARGINS)
        self.setLayout(self._column)

    @property
    def messages(self) -> dict[str, str]:
        return {topic: text for topic, (_, text) in self._banners.items()}

    def show_message(self, topic: str, text: str, choices: Choices | None = None) -> None:
        """Show a message with a button for each choice, in place of the last one on that topic."""
        self.dismiss(topic)
        banner = QFrame()
        banner.setObjectName("banner")
        banner.setProperty("topic", topic)
        message = label(text, wrap=True)
        message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        message.setMinimumWidth(200)
        buttons = [button(name, slot) for name, slot in (choices or {}).items()]
        close = icon_button("close", lambda: self.dismiss(topic), "Dismiss")
        banner.setLayout(hbox(message, *buttons, close, expand=message, margins=(12, 6, 6, 6)))
        self._column.addWidget(banner)
        banner.show()
        self._banners[topic] = banner, text

    def report(self, error: BaseException, advice: str = "", choices: Choices | None = None) -> None:
        """Say what went wrong, and what to do next."""
        if isinstance(error, MocapError):
            self.show_message("error", f"{error}\n{advice}".strip(), choices)
        else:
            self.show_message("error", explain(error), {**(choices or {}), "Show the Log": show_log})

    def dismiss(self, *topics: str) -> None:
        for topic in self._banners.keys() & topics:
            banner, _ = self._banners.pop(topic)
            banner.hide()
            banner.deleteLater()


def show_log() -> None:
    open_in_desktop(preferences.log_file())
