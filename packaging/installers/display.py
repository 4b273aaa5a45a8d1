"""A virtual X display, for the checks that open windows on Linux."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def start_virtual_display(*xvfb_options: str) -> Iterator[str]:
    """Run Xvfb, and yield the value for DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-noreset"]
    command += ["-nocursor", *xvfb_options]
    # Xvfb writes an error to stderr for each display number in use, until it finds a free one.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()
