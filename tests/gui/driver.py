"""Works the real window as a user does: with keys, the mouse and its dialogs."""

import time

import numpy as np
from PySide6.QtCore import QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLineEdit

from mocap_app.gui.main_window import MainWindow
from mocap_app.gui.panes.timeline import lanes
from mocap_app.gui.workers.worker import Worker
from mocap_app.keypoints import KEYPOINT

TIMEOUT = 120
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def pause(milliseconds):
    """Unlike `QTest.qWait`, it lets the workers run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        pause(10)


def click(parent, text):
    [button] = [b for b in parent.findChildren(QAbstractButton) if b.isVisible() and b.text().replace("&", "") == text]
    QTest.mouseClick(button, LEFT)


def drag(widget, start, end, modifier=PLAIN):
    start, end = (QPoint(round(x), round(y)) for x, y in (start, end))
    QTest.mousePress(widget, LEFT, modifier, start)
    QTest.mouseMove(widget, end)
    QTest.mouseRelease(widget, LEFT, modifier, end)


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    place = QPointF(300, 300)
    QApplication.sendEvent(window, QDragEnterEvent(place, Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    QApplication.sendEvent(window, QDropEvent(place, Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    pause(1)


def pick(box, text):
    """Choose the item of a list that starts with that text."""
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(text, Qt.MatchFlag.MatchStartsWith), 0))
    QTest.keyClick(box.view(), Qt.Key.Key_Return)


def pixels(picture):
    """(H, W, 3) of a widget or an image."""
    image = picture if isinstance(picture, QImage) else picture.grab().toImage()
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def pressing(text):
    """An answer to a dialog."""
    return lambda dialog: click(dialog, text)


def typing(text):
    """An answer to a file dialog, or to one that asks for a line of text."""

    def answer(dialog):
        dialog.findChild(QLineEdit).setText(str(text))
        dialog.accept()

    return answer


class Driver:
    def __init__(self):
        self.window = window = MainWindow()
        self.document, self.playhead, self.banners = window.document, window.playhead, window.banners
        self.workspace, self.video, self.timeline = window.workspace, window.workspace.video, window.workspace.timeline
        self._answers = []
        self._answering = set()
        self._watch = QTimer(window, interval=25)
        self._watch.timeout.connect(lambda: QTimer.singleShot(0, window, self._answer))
        self._watch.start()
        window.start()
        assert QTest.qWaitForWindowExposed(window)

    def expect(self, *answers):
        """Give the next dialogs, in turn, to these functions."""
        self._answers += answers

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if dialog in self.window.findChildren(QDialog) and dialog not in self._answering:
            self._answering.add(dialog)
            try:
                assert self._answers, f"an unexpected dialog: {dialog.windowTitle()}"
                self._answers.pop(0)(dialog)
            finally:
                self._answering.remove(dialog)
                if QApplication.activeModalWidget() is dialog:
                    dialog.reject()

    def settle(self):
        wait_until(lambda: not self._answers and not any(worker.job for worker in self.window.findChildren(Worker)))

    def open(self, path, *answers):
        self.expect(typing(path), *answers)
        self.press("Ctrl+O")

    def export(self, destination, *answers, first=lambda dialog: None, settle=True):
        """`first` may work the dialog before its Export is pressed."""

        def choose(dialog):
            dialog.destination.setCurrentItem(*dialog.destination.findItems(destination, Qt.MatchFlag.MatchExactly))
            first(dialog)
            click(dialog, "Export…")

        self.expect(choose, *answers)
        self.press("Ctrl+E", settle=settle)

    def show(self, title):
        """Bring a pane's tab to the front."""
        self.workspace.docks[title].raise_()
        pause(20)
        self.settle()

    def press(self, *keys, settle=True):
        for key in keys:
            self.window.activateWindow()
            wait_until(self.window.isActiveWindow)
            QTest.keySequence(self.window, QKeySequence(key))
            if settle:
                self.settle()

    def choose(self, text):
        """Pick a command that has no key."""
        [action] = [each for each in self.window.findChildren(QAction) if each.text().replace("&", "") == text]
        assert action.isEnabled()
        action.trigger()
        self.settle()

    def enter(self, box, number):
        box.selectAll()
        QTest.keyClicks(box, f"{number}\r")
        self.settle()

    def sweep(self, start, end, lane=None, depth=lanes.BAR[0] + 4, modifier=PLAIN):
        """Drag from frame to frame, along the ruler or a lane."""
        y = lanes.RULER / 2 if lane is None else self.timeline.lane_top(lane) + depth
        drag(self.timeline.viewport(), *((self.timeline.axis.x(frame + 0.5), y) for frame in (start, end)), modifier)
        self.settle()

    def mark(self, first, last):
        self.sweep(first, last, modifier=Qt.KeyboardModifier.ShiftModifier)

    def joint_on_screen(self, name):
        [pose] = [pose for pose in self.video.poses if pose.person is self.document.person]
        return self.video.to_screen(pose.points[KEYPOINT[name]])

    def quit(self):
        """Close the window, and give up whatever is unsaved."""
        if self.window.isVisible():
            self.window.queue.clips.pause()
            self._answers = [pressing("Discard")]
            self.window.close()
            wait_until(self.window.isHidden)
