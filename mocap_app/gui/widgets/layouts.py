"""Box and form layouts, each built in one call."""

from PySide6.QtWidgets import QBoxLayout, QFormLayout, QLayout, QWidget

Item = QWidget | QLayout | None
"""None is a stretch."""
Margins = tuple[int, int, int, int] | None
NO_MARGINS = (0, 0, 0, 0)


def hbox(*items: Item, expand: Item = None, spacing: int = -1, margins: Margins = None) -> QBoxLayout:
    """`expand` is the item that takes the spare room. Spacing and margins default to the style's."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setSpacing(spacing)
    if margins:
        layout.setContentsMargins(*margins)
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item, item is expand)
        else:
            layout.addWidget(item, item is expand) if item else layout.addStretch()
    return layout


def vbox(*items: Item, expand: Item = None, spacing: int = -1, margins: Margins = None) -> QBoxLayout:
    layout = hbox(*items, expand=expand, spacing=spacing, margins=margins)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def form_layout(rows: dict[str, QWidget]) -> QFormLayout:
    layout = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for text, field in rows.items():
        layout.addRow(text, field)
    return layout
