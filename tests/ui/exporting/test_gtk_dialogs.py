"""The real GTK save dialogs, as on GNOME, XFCE and Cinnamon, driven by xdotool under Xvfb."""

import ctypes.util
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from nnsel_gui.storage import open_project, save_project
from tests.support import INPUTS_DIRECTORY, load_study

pytestmark = pytest.mark.skipif(
    sys.platform != "linux"
    or not all(map(shutil.which, ("Xvfb", "openbox", "xdotool")))
    or not ctypes.util.find_library("gtk-3"),
    reason="needs Xvfb, openbox, xdotool and libgtk-3",
)

REPOSITORY = Path(__file__).parents[3]
TIMEOUT_SECONDS = 40
GTK_CHOOSER = ("--classname", "^python")  # Qt's windows have the class nnsel
QT_CONFIRMATION = ("--name", "^nnsel$")


@contextmanager
def start_process(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Desktop:
    """A private X display with a window manager, and one nnsel process on it."""

    def __init__(self, stack, home):
        self._stack, self.home, self._log = stack, home, home / "stderr.txt"
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1400x900x24"]
        quiet = {"stderr": subprocess.DEVNULL, "text": True}
        server = stack.enter_context(start_process(command, stdout=subprocess.PIPE, **quiet))
        self.environment = {
            **{key: value for key, value in os.environ.items() if not key.startswith("XDG_")},
            "DISPLAY": f":{server.stdout.readline().strip()}",
            "HOME": str(home),
            "LC_ALL": "C.UTF-8",
            "PYTHONPATH": str(REPOSITORY),
            "XDG_CURRENT_DESKTOP": "GNOME",
            "QT_QPA_PLATFORM": "xcb",
            "GDK_BACKEND": "x11",
            "GSETTINGS_BACKEND": "memory",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",  # no portal from the developer's session
            "NO_AT_BRIDGE": "1",
        }
        stack.enter_context(start_process(["openbox"], env=self.environment, **quiet))

    def open_save_dialog(self, action):
        project = self.home / "opened.nnsel"
        save_project(project, load_study(INPUTS_DIRECTORY / "plain.csv", "y ~ x", "y ~ 1"))
        command = [sys.executable, "-m", "tests.ui.exporting.gtk_host", project, action]
        log = self._stack.enter_context(self._log.open("w"))
        self._stack.enter_context(start_process(command, env=self.environment, stderr=log))
        self.chooser_id = self.activate_window(GTK_CHOOSER)

    def run_xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *arguments], env=self.environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        ).stdout.strip()

    def find_window(self, query):
        return self.run_xdotool("search", "--onlyvisible", "--limit", "1", *query)

    def activate_window(self, query):
        window_id = self.wait_until(lambda: self.find_window(query))
        self.run_xdotool("windowactivate", "--sync", window_id)
        return window_id

    def select_last_filter(self):
        lines = self.run_xdotool("getwindowgeometry", "--shell", self.chooser_id).split()
        geometry = dict(line.split("=") for line in lines)
        x, y = int(geometry["WIDTH"]) - 50, int(geometry["HEIGHT"]) - 70  # the filter combo box
        self.run_xdotool("mousemove", "--window", self.chooser_id, str(x), str(y), "sleep", "1")
        self.run_xdotool("click", "--repeat", "8", "5")  # the wheel steps through the filters

    def enter_name(self, name):
        time.sleep(1)  # GTK loads the directory asynchronously, and ignores Return until then
        self.run_xdotool("key", "ctrl+a", "type", name)
        time.sleep(0.5)
        self.run_xdotool("key", "Return")

    def wait_until(self, predicate):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (result := predicate()):
            assert "Traceback" not in (log := self._log.read_text()), log
            assert time.monotonic() < deadline, log
            time.sleep(0.1)
        return result


@pytest.fixture
def desktop(tmp_path):
    with ExitStack() as stack:
        yield Desktop(stack, tmp_path)


@pytest.mark.parametrize(("action", "suffix"), [("report", ".docx"), ("plot", ".png"), ("project", ".nnsel")])
def test_a_name_without_suffix_is_confirmed_before_it_replaces_a_file(desktop, action, suffix):
    (path := desktop.home / f"name{suffix}").write_bytes(b"old")
    desktop.open_save_dialog(action)
    desktop.enter_name(str(desktop.home / "name"))
    desktop.wait_until(lambda: desktop.find_window(QT_CONFIRMATION) or path.read_bytes() != b"old")
    assert path.read_bytes() == b"old"
    desktop.activate_window(QT_CONFIRMATION)
    desktop.run_xdotool("key", "alt+r")
    desktop.wait_until(lambda: path.read_bytes() != b"old")
    assert not (desktop.home / "name").exists()
    assert action != "project" or len(open_project(path)[0].models) == 2


def test_the_selected_filter_gives_the_suffix(desktop):
    desktop.open_save_dialog("report")
    desktop.select_last_filter()
    desktop.enter_name(str(desktop.home / "name"))
    paths = desktop.wait_until(lambda: list(desktop.home.glob("name.*")))
    assert paths == [desktop.home / "name.md"]


def test_a_name_with_suffix_is_confirmed_once_by_gtk(desktop):
    (path := desktop.home / "name.svg").write_bytes(b"old")
    desktop.open_save_dialog("plot")
    desktop.enter_name(str(path))
    desktop.wait_until(lambda: desktop.run_xdotool("getactivewindow") not in ("", desktop.chooser_id))
    assert path.read_bytes() == b"old"
    assert not desktop.find_window(QT_CONFIRMATION)
    desktop.run_xdotool("key", "alt+r")
    desktop.wait_until(lambda: b"<svg" in path.read_bytes())
