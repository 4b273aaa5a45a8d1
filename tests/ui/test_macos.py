"""Behaviour that macOS requires, checked on any platform."""

import sys

from PySide6.QtCore import QObject
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QMenu

from nnsel_gui.ui.files.open_events import FileOpenFilter
from tests.ui.helpers import open_example


def test_no_menu_is_empty_before_it_opens(window):
    open_example(window, "hald")
    menus = [menu for menu in window.findChildren(QMenu) if menu.title()]
    assert menus
    assert [menu.title() for menu in menus if not menu.actions()] == []


def test_only_the_users_files_are_opened(monkeypatch, tmp_path):
    bundle = tmp_path / "nnsel.app" / "Contents"
    python, script, argument = bundle / "bin" / "python", tmp_path / "start.py", tmp_path / "a.csv"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(sys, "orig_argv", [str(python), "-I", str(script), "a.csv"])
    monkeypatch.setattr(sys, "argv", [str(script), "a.csv"])
    opened_paths, parent = [], QObject()
    event_filter = FileOpenFilter(opened_paths.append, parent)
    for path in [python, script, script, bundle / "MacOS" / "nnsel", argument]:
        event_filter.eventFilter(parent, QFileOpenEvent(str(path)))
    assert opened_paths == []
    for path in [tmp_path / "b.nnsel", argument]:
        event_filter.eventFilter(parent, QFileOpenEvent(str(path)))
    assert opened_paths == [tmp_path / "b.nnsel", argument]
