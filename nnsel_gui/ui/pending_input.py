"""Commits text that has been typed into a widget but has not yet been entered."""

from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QAbstractSpinBox, QWidget


class InputWidget(QWidget):
    """Base class of every widget that holds typed text before it becomes part of the study."""

    def commit_input(self) -> None:
        """Submit the pending text, if any. Invalid text ends in `Document.input_rejected`."""
        raise NotImplementedError


def commit_pending_input(root: QWidget) -> None:
    """Commit every spin box, cell editor and `InputWidget` in `root` and its child windows."""
    for spin_box in root.findChildren(QAbstractSpinBox):
        spin_box.interpretText()
    for view in root.findChildren(QAbstractItemView):
        if view.state() is QAbstractItemView.State.EditingState and (editor := view.indexWidget(view.currentIndex())):
            view.commitData(editor)
            view.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)
    for widget in root.findChildren(InputWidget):
        if widget.window().isVisible():  # a closed window committed its text, or the user discarded it
            widget.commit_input()
