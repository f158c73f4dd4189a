"""The menu bar and the toolbar: every action of the window, and when it is enabled."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QToolBar

from mocap_app.gui import theme
from mocap_app.gui.controllers.edits import EditController
from mocap_app.gui.controllers.export import ExportController
from mocap_app.gui.controllers.files import FileController
from mocap_app.gui.dialogs.shortcuts import show_shortcuts
from mocap_app.gui.panes.welcome import SAMPLE
from mocap_app.gui.panes.workspace import WORKSPACES, Workspace
from mocap_app.gui.state import preferences
from mocap_app.gui.state.document import Document
from mocap_app.gui.widgets.banners import show_log
from mocap_app.gui.widgets.controls import action, menu_text, spacer, toggle_action, toolbar

Holder = TypeVar("Holder", QMenu, QToolBar)


class Actions(QObject):
    def __init__(
        self,
        window: QMainWindow,
        document: Document,
        workspace: Workspace,
        files: FileController,
        exports: ExportController,
        edits: EditController,
        show_queue: Callable[[], None],
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._workspace, self._files = window, document, workspace, files
        self.open = action(self, "&Open…", files.browse, "Ctrl+O", "open", "Open a video, a project or keypoints")
        self.save = action(self, "&Save", files.save, "Ctrl+S", "save", "Save the project")
        self.save_as = action(self, "Save &As…", lambda: files.save(ask=True), "Ctrl+Shift+S")
        self.export = action(self, "&Export…", exports.ask, "Ctrl+E", tip="Export the motion")
        self.close = action(self, "&Close", files.close, "Ctrl+W")
        self.undo = action(self, "&Undo", document.history.undo, "Ctrl+Z", "undo")
        self.redo = action(self, "&Redo", document.history.redo, "Ctrl+Shift+Z; Ctrl+Y", "redo")
        self.undo.setIconText("Undo")
        self.redo.setIconText("Redo")
        self.light = toggle_action(self, "&Light Theme", self._set_theme, theme.current() is theme.THEMES["light"])
        self._box_tool = box_tool = workspace.video.box_tool
        window.addAction(action(self, "Cancel Add Person", lambda: box_tool.setChecked(False), "Esc"))

        self._menus: list[QMenu] = []
        self._recent = QMenu("Open &Recent", window)
        self._recent.aboutToShow.connect(self._list_recent)
        images = action(self, "Open a &Folder of Images…", lambda: files.browse(folder=True))
        sample = action(self, "Try the Sa&mple", lambda: files.open(SAMPLE))
        queue = action(self, "Capture Man&y Clips…", show_queue, "Ctrl+Shift+O")
        opening = [self.open, images, self._recent.menuAction(), sample]
        closing = [self.close, action(self, "&Quit", window.close, "Ctrl+Q")]
        self._menu("&File", opening, [self.save, self.save_as, self.export, queue], closing)
        doubts = [edits.next_doubt, edits.previous_doubt]
        menus = [
            self._menu("&Edit", [self.undo, self.redo], doubts, edits.for_range, [edits.trim, edits.untrim]),
            self._menu("Pe&rson", edits.steps, edits.for_person, [box_tool]),
            self._menu("&Playback", *workspace.transport.groups),
        ]
        self._need_clip = [self.close, *(menu.menuAction() for menu in menus)]
        self._workspaces = QActionGroup(self)
        for name, key in zip(WORKSPACES, ("F5", "F6"), strict=True):
            tip = f"The {name} workspace"
            choice = self._workspaces.addAction(action(self, name, partial(workspace.switch_to, name), key, tip=tip))
            choice.setCheckable(True)
            choice.setChecked(name == workspace.current)
        self._add_view_menu()
        keys = action(self, "&Keys", lambda: show_shortcuts(window, self._menus), "F1")
        self._menu("&Help", [keys, action(self, "Show the &Log", show_log), action(self, "&About", self._about)])
        self._context = _fill(QMenu(window), edits.for_person, edits.for_range, [edits.trim, edits.untrim])

        self.bar = toolbar()
        self.bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.bar.toggleViewAction().setVisible(False)
        edits.next_doubt.setIconText("Next Doubt")
        tools = [edits.next_doubt, edits.swap, edits.discard, edits.trim, box_tool]
        _fill(self.bar, [self.open, self.save], [self.undo, self.redo], tools)
        self.bar.addWidget(spacer())
        self.bar.addActions(self._workspaces.actions())
        self.bar.addSeparator()
        self.bar.addAction(self.export)
        self.bar.widgetForAction(self.export).setObjectName("primary")
        window.addToolBar(self.bar)

        workspace.timeline.menu_requested.connect(lambda position: self._context.popup(position))
        workspace.timeline.rename_requested.connect(edits.rename.trigger)
        for signal in (document.changed, document.clip_changed, document.history.indexChanged):
            signal.connect(self._enable)
        self._enable()

    def _menu(self, title: str, *groups: Sequence[QAction]) -> QMenu:
        self._menus.append(_fill(self._window.menuBar().addMenu(title), *groups))
        return self._menus[-1]

    def _add_view_menu(self) -> None:
        workspace, video, viewport = self._workspace, self._workspace.video, self._workspace.viewport
        zooms = [
            action(self, f"Timeline: {text}", partial(workspace.timeline.zoom, factor), keys)
            for text, factor, keys in (("Zoom In", 2, "=; +"), ("Zoom Out", 0.5, "-"), ("Fit", 0, "Shift+Z"))
        ]
        panes = _fill(QMenu("&Panes", self._window), [dock.toggleViewAction() for dock in workspace.docks.values()])
        layout = [panes.menuAction(), action(self, "Reset La&yout", workspace.reset_layout)]
        groups = [self._workspaces.actions(), viewport.views, zooms, layout]
        self._need_clip += [each for group in groups for each in group]
        self._menu("&View", *groups, [video.skeletons, *viewport.toggles], [self.light])

    def _enable(self) -> None:
        document, history = self._document, self._document.history
        for each in (self.save, self.save_as, self.export):
            each.setEnabled(document.editable)
        for each in self._need_clip:
            each.setEnabled(document.clip is not None)
        self.bar.setVisible(document.clip is not None)
        self._box_tool.setEnabled(not document.detecting and self._workspace.video.has_footage)
        self._box_tool.setChecked(self._box_tool.isChecked() and self._box_tool.isEnabled())
        self.undo.setEnabled(history.canUndo() and not document.detecting)
        self.redo.setEnabled(history.canRedo() and not document.detecting)
        self.undo.setText(f"&Undo {history.undoText()}".strip())
        self.redo.setText(f"&Redo {history.redoText()}".strip())

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in preferences.recent_files():
            self._recent.addAction(menu_text(path.name), partial(self._files.open, path))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def _set_theme(self) -> None:
        preferences.store().setValue("theme", name := "light" if self.light.isChecked() else "dark")
        self._window.setStyleSheet(theme.apply(name))

    def _about(self) -> None:
        text = f"Mocap {version('mocap-app')}\n3D motion from one ordinary video"
        QMessageBox.about(self._window, "About Mocap", text)


def _fill(menu: Holder, *groups: Sequence[QAction]) -> Holder:
    """Add groups of actions with separators between them."""
    for group in groups:
        if menu.actions():
            menu.addSeparator()
        menu.addActions(list(group))
    return menu
