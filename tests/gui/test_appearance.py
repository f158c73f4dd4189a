"""Colours, tooltips, small and fine screens, and the 3D view's geometry."""

from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QDialog, QLabel, QWidget

from mocap_app.gui import theme
from mocap_app.gui.panes.inspector.sampling import LEARNED, START
from mocap_app.gui.panes.viewport.viewpoint import DISTANCE, Viewpoint
from tests.gui.driver import pause

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
EYES = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def linear(colour):
    rgb = np.array(QColor(colour).getRgbF()[:3])
    return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("eyes", EYES)
@pytest.mark.parametrize("name", theme.THEMES)
def test_colours_that_are_seen_together_differ_with_each_colour_blindness(name, eyes):
    def lab(colour):
        seen = (EYES[eyes] @ linear(colour)).clip(0, 1)
        return cv2.cvtColor(seen.astype(np.float32)[None, None], cv2.COLOR_LRGB2Lab)

    colours = theme.THEMES[name]
    together = [
        (*theme.SIDES.values(), theme.TRUNK),
        (*theme.SIDES.values(), colours.accent, colours.base),
        (theme.DOUBT, colours.accent, colours.base),
        (theme.GHOST, colours.accent, colours.base),
        theme.HIGHLIGHTS,
        (START, LEARNED),
    ]
    for one, other in (pair for group in together for pair in combinations(group, 2)):
        assert np.linalg.norm(lab(one) - lab(other)) > 20, (one, other)


@pytest.mark.parametrize("colours", theme.THEMES.values(), ids=theme.THEMES)
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    pairs = [(ink, paper) for ink in (colours.text, colours.muted) for paper in (colours.window, colours.base)]
    for pair in (*pairs, (colours.danger, colours.base), ("white", colours.accent)):
        dark, light = sorted(linear(colour) @ [0.2126, 0.7152, 0.0722] + 0.05 for colour in pair)
        assert light / dark >= 4.5, pair


def test_both_workspaces_fit_a_small_screen_and_every_control_has_a_tooltip(editor):
    window = editor.window
    window.resize(1366, 700)  # What a title bar and a task bar leave of 768.
    for key in ("F5", "F6"):
        editor.press(key)
        editor.choose("Reset Layout")
        pause(50)
        assert window.size().toTuple() == (1366, 700)
        controls = [
            each
            for each in window.findChildren(QWidget)
            if isinstance(each, QAbstractButton | QComboBox | QAbstractSpinBox) and each.isVisible()
        ]
        assert len(controls) > 30
        assert [each.objectName() or each for each in controls if not each.toolTip()] == []
        assert not editor.workspace.settings.verticalScrollBar().isVisible()


def test_the_sheet_of_keys_is_read_from_the_menus(user):
    user.press("F1")
    [sheet] = [dialog for dialog in user.window.findChildren(QDialog) if dialog.isVisible()]
    assert {"Mark In", "I", "Space", "Ctrl+E", "F6"} <= {label.text() for label in sheet.findChildren(QLabel)}
    assert sheet.width() <= 1366 and sheet.height() <= 700


@given(st.floats(-180, 180), st.floats(-90, 90), st.floats(0.3, 40), st.booleans())
def test_a_drag_keeps_the_centre_under_the_pointer_and_lines_end_before_the_eye(azimuth, elevation, span, perspective):
    view = Viewpoint(np.array([1.0, 2, 3]), azimuth, elevation, span, perspective, (400, 300))
    right, up, back = view.axes * span
    np.testing.assert_allclose(view.project(view.centre + right / 3 + up / 2), [300, 0], atol=1e-6)
    np.testing.assert_allclose(view.panned(30, -20).project(view.centre), [230, 130], atol=1e-6)
    # A line that passes to the right of the eye leaves the picture on that side.
    [(start, end)] = view.project_lines(view.centre + right + np.array([[0 * back, 2 * DISTANCE * back]]))
    assert start[0] == pytest.approx(500) and end[0] > (1000 if perspective else 499)
