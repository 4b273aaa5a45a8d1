"""The requests that a page sends to the rest of the window."""

from PySide6.QtCore import QObject, Signal


class PageSignals(QObject):
    calculation_requested = Signal(object, object)  # a Calculation, and the panel's title
    export_requested = Signal(object)  # a Figure
    row_requested = Signal(int)  # a zero-based data row
    exclusion_requested = Signal(int)
    column_requested = Signal(object)  # a Column to show in the data window
    type_confirmed = Signal(object)  # a Column whose invalid cells become missing
    model_requested = Signal(str)  # a formula to add to the comparison
    row_selection_requested = Signal(object)  # a callback that receives the selected rows
    status_message = Signal(object)  # a Message for the status bar
