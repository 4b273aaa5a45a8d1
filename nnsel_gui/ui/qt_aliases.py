"""Type aliases and constants shared by the item models."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt

ModelIndex = QModelIndex | QPersistentModelIndex
ItemRole = Qt.ItemDataRole
ROOT_INDEX = QModelIndex()
