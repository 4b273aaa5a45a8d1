"""Start-up against a bare PySide6 and pyqtgraph window, timed by watching the screen's pixels.

It needs Linux and Xvfb. It also times the Linux bundle, once `packaging/build.py linux` has run.
"""

import mmap
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tests.packaging  # noqa: F401  (puts `installers` on the path)
from tests.benchmarks.harness import format_duration

# isort: split
from installers.display import start_virtual_display
from installers.linux import STAGING_PREFIX

BASELINE_SCRIPT = """
from PySide6.QtWidgets import QApplication
import pyqtgraph
application = QApplication([])
window = pyqtgraph.PlotWidget(background="w")
window.show()
application.exec()
"""
BUNDLED_COMMAND = STAGING_PREFIX / "bin" / "nnsel"
REPEAT_COUNT = 5
IDLE_SECONDS = 1.5


class FrameBuffer:
    """Every fourth row and column of Xvfb's frame buffer, which is an XWD file."""

    def __init__(self, path):
        with open(path, "rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        header = struct.unpack_from(">25I", memory)
        width, height, start = header[4], header[5], header[0] + 12 * header[19]
        pixels = np.frombuffer(memory, "<u4", width * height, start).reshape(height, width)
        self.pixels = pixels[::4, ::4]

    def read_frame(self):
        return self.pixels & 0xFFFFFF


def record_frames(command, screen, environment):
    """Return (elapsed seconds, frame) for each change, until none occurs for IDLE_SECONDS."""
    while screen.read_frame().any():
        time.sleep(0.01)
    frames = [(0.0, screen.read_frame())]
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment) as process:
        while len(frames) == 1 or time.perf_counter() - start < frames[-1][0] + IDLE_SECONDS:
            if process.poll() is not None:
                raise RuntimeError(f"{command} exited early")
            frame = screen.read_frame()
            if np.mean(frame != frames[-1][1]) > 0.001:  # more than a blinking cursor
                frames.append((time.perf_counter() - start, frame))
            time.sleep(0.004)
        process.kill()
    return frames[1:]


def find_first_paint_time(frames):
    """Return the time of the first frame that is not a blank background."""
    return next(seconds for seconds, frame in frames if len(np.unique(frame)) > 2)


def find_results_time(frames):
    """Return the time of the first frame that differs from the last in under 0.5% of pixels."""
    return next(seconds for seconds, frame in frames if np.mean(frame != frames[-1][1]) < 0.005)


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile its source
    commands = {"source": [sys.executable, "-m", "nnsel_gui"]}
    if BUNDLED_COMMAND.exists():
        commands["bundled"] = [BUNDLED_COMMAND]
    tasks = {"bare PySide6 and pyqtgraph window": ([sys.executable, "-c", BASELINE_SCRIPT], find_first_paint_time, "")}
    for name, nnsel in commands.items():
        example = [*nnsel, "--example", "radiata_pine"]
        tasks[f"{name}: window up"] = (nnsel, find_first_paint_time, "1.5×")
        tasks[f"{name}: an example's results on screen"] = (example, find_results_time, "4×")

    times = {task: [] for task in tasks}
    with tempfile.TemporaryDirectory() as directory, start_virtual_display("-fbdir", directory) as display:
        screen = FrameBuffer(Path(directory, "Xvfb_screen0"))
        for _ in range(REPEAT_COUNT):  # interleaved, so that load affects all jobs equally
            for task, (command, find_time, _) in tasks.items():
                home = tempfile.mkdtemp(dir=directory)  # no saved layout or recovery files
                xdg_variables = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), home)
                environment = os.environ | xdg_variables | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
                times[task].append(find_time(record_frames(command, screen, environment)))

    baseline = min(next(iter(times.values())))
    print("| job | time | against the bare window | target, at most |\n|---|--:|--:|--:|")
    for task, (_, _, target) in tasks.items():
        seconds = min(times[task])
        print(f"| {task} | {format_duration(seconds)} | {seconds / baseline:.2f}× | {target} |")


if __name__ == "__main__":
    main()
