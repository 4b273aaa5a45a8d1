"""Saving a report from the API leaves the state of the host process unchanged."""

import os
import subprocess
import sys

import pytest

import nnsel_gui
from nnsel_gui.analysis.selection import get_command_analyses
from nnsel_gui.cli import main
from nnsel_gui.export.reports import REPORT_FORMATS, write_report
from nnsel_gui.export.reports.child_process import render_in_child_process
from nnsel_gui.i18n import Message
from nnsel_gui.i18n.language import load_language, use_language
from nnsel_gui.presentation.page import ResultTable, TableColumn
from tests.export.sample_reports import make_report
from tests.support import INPUTS_DIRECTORY, run_headless

DATA_PATH, MODELS = INPUTS_DIRECTORY / "plain.csv", ["y ~ x", "y ~ z"]
# There is deliberately no __main__ guard.
HOST_SCRIPT = """
import locale, os, sys, threading
{setup}
def get_state():
    qt_core = sys.modules.get("PySide6.QtCore")
    application = qt_core and qt_core.QCoreApplication.instance()
    locale_name = locale.setlocale(locale.LC_ALL)
    return locale_name, dict(os.environ), os.getcwd(), bool(qt_core), application

before = get_state()
import nnsel_gui

def save_report():
    nnsel_gui.compare(sys.argv[1], ["y ~ x", "y ~ z"], show="summary", report=sys.argv[2])

{call}
print(get_state() == before)
"""
IN_THREAD = "thread = threading.Thread(target=save_report); thread.start(); thread.join()"
HOSTS = {
    "main_thread": ("", "save_report()"),
    "worker_thread": ("", IN_THREAD),
    "core_application": ("from PySide6.QtCore import QCoreApplication as A; a = A()", IN_THREAD),
    "widget_application": (
        "from PySide6.QtWidgets import QApplication as A; a = A(['a', '-platform', 'offscreen'])",
        IN_THREAD,
    ),
    "other_qt_settings": ("os.environ['QT_QPA_PLATFORMTHEME'] = 'gtk3'", "save_report()"),
}


@pytest.mark.parametrize("host", HOSTS)
def test_the_host_is_unchanged_and_exits_cleanly(tmp_path, monkeypatch, host):
    setup, call = HOSTS[host]
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    (script := tmp_path / "host.py").write_text(HOST_SCRIPT.format(setup=setup, call=call))
    process = run_headless(script, DATA_PATH, path := tmp_path / "report.pdf")
    assert (process.returncode, process.stdout, process.stderr) == (0, "True\n", "")
    assert path.read_bytes().startswith(b"%PDF")


@pytest.fixture(scope="module")
def results():
    return nnsel_gui.compare(DATA_PATH, MODELS, show="summary")


@pytest.mark.parametrize("suffix", REPORT_FORMATS)
def test_every_format_can_be_saved(results, tmp_path, suffix):
    results.save(path := tmp_path / f"report{suffix}")
    assert path.stat().st_size > 1000
    assert any(tmp_path.glob("report-figures/figure-1.*")) == (suffix in (".tex", ".md"))


@pytest.mark.parametrize("command", ["compare", "simulate", "subsets"])
def test_the_child_process_writes_the_same_document(qapp, tmp_path, monkeypatch, command):
    analyses = get_command_analyses(command)
    page_ids = [analysis.id for analysis in (analyses if command == "compare" else analyses[:1])]
    models = "y ~ x + z" if command == "subsets" else MODELS
    results = getattr(nnsel_gui, command)(DATA_PATH, models, show=page_ids)
    write_report(path := tmp_path / "report.md", results.report)
    expected = path.read_bytes()
    path.unlink()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    (tmp_path / "pickle.py").write_text("raise SystemExit('imported from the working directory')")
    results.save(path)
    assert path.read_bytes() == expected


GERMAN_CATALOGUE = r"""
msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=2; plural=(n > 2);\n"

msgid "Table {number}."
msgstr "Tabelle {number}."

msgid "One row"
msgid_plural "Many rows"
msgstr[0] "Wenige Zeilen"
msgstr[1] "Viele Zeilen"
"""


def test_the_child_process_uses_the_callers_language(tmp_path):
    (catalogue_path := tmp_path / "de.po").write_text(GERMAN_CATALOGUE, encoding="utf-8")
    table = ResultTable("id", Message("One row", "Many rows", count=2), (TableColumn("x", [1234.5], errors=[0.1]),))
    with use_language(load_language(catalogue_path)):
        write_report(path := tmp_path / "report.md", make_report(table), render_in_child_process)
        assert str(table.title) == "Wenige Zeilen"
    assert "Tabelle 2. Wenige Zeilen" in path.read_text("utf-8")
    assert "1.234,5" in path.read_text("utf-8")


def test_the_command_line_starts_no_child_process(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("started a process"))
    path = tmp_path / "report.pdf"
    assert main(["compare", str(DATA_PATH), "-m", "y ~ x", "--report", str(path)]) == 0
    assert path.read_bytes().startswith(b"%PDF")


def install_executable(monkeypatch, path, shell_command):
    path.write_text(f"#!/bin/sh\n{shell_command}\n")
    path.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(path))


@pytest.mark.skipif(os.name == "nt", reason="the executable is a shell script")
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("nnsel-gui.exe", f'exec "{sys.executable}" -m nnsel_gui "$@"'),
        ("nnsel-python", f'exec "{sys.executable}" "$@"'),
        ("embedding-program", "false"),
    ],
    ids=["launcher", "private_interpreter", "embedding_program"],
)
def test_sys_executable_need_not_be_python(results, tmp_path, monkeypatch, name, command):
    install_executable(monkeypatch, tmp_path / name, command)
    results.save(tmp_path / "report.pdf")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(os.name == "nt", reason="the executable is a shell script")
def test_a_failed_child_process_is_reported_and_keeps_the_old_file(results, tmp_path, monkeypatch):
    install_executable(monkeypatch, tmp_path / "python", "echo no libEGL >&2; exit 3")
    (path := tmp_path / "report.pdf").write_text("old")
    with pytest.raises(RuntimeError, match=r"(?s)exit code 3.*no libEGL"):
        results.save(path)
    assert path.read_text() == "old"
