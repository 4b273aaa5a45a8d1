"""Full-size files that exceed the limits are rejected within bounded memory and CPU time."""

import os
import subprocess
import sys
import zipfile

import pytest

_RESOURCE_LIMITED_SCRIPT = """
import resource, sys
from nnsel_gui.core.errors import InputError
from nnsel_gui.readers import read_table
from nnsel_gui.storage import open_project
resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        (open_project if path.endswith("nnsel") else read_table)(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_oversized_files_are_rejected_within_resource_limits(tmp_path):
    many_cells, long_line, workbook, project = (tmp_path / n for n in ("a.csv", "b.csv", "c.xlsx", "d.nnsel"))
    with many_cells.open("w") as file:  # 201 million cells, nearly all of them empty
        file.write(",".join(f"x{index}" for index in range(1000)) + "\n")
        file.writelines([("1" + "," * 999 + "\n") * 1000] * 201)
    with long_line.open("w") as file:
        file.truncate(1 << 30)
    for bomb in (workbook, project):
        with zipfile.ZipFile(bomb, "w") as archive:
            archive.writestr("project.json", "{}")
            archive.infolist()[0].file_size = 5 << 30
    command = [sys.executable, "-c", _RESOURCE_LIMITED_SCRIPT, many_cells, long_line, workbook, project]
    output = subprocess.check_output(command, text=True, env={"OPENBLAS_NUM_THREADS": "1", **os.environ})
    many_cells.unlink()
    expected_messages = ["200,000,000 cells", "a line of over", "more than 4 GB", "more than 4 GB"]
    assert all(expected in message for expected, message in zip(expected_messages, output.splitlines(), strict=True))
