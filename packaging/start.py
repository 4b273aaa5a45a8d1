"""Install nnsel into .venv if it is missing or out of date, then run nnsel or its tests.

python3 packaging/start.py               open the window on an example
python3 packaging/start.py test [ARGS]   run the tests, headless; ARGS go to pytest
python3 packaging/start.py ARGS          run `nnsel ARGS`
"""

import os
import subprocess
import sys

if sys.version_info < (3, 15):
    sys.exit("nnsel needs Python 3.15 or later. This is Python " + sys.version.split()[0] + ".")

from installers.project import PROJECT_ROOT
from installers.system_packages import install_qt_libraries
from installers.virtual_environment import get_executable, install_environment

VENV_DIRECTORY = PROJECT_ROOT / ".venv"


def main(arguments: list[str]) -> int:
    if sys.platform == "linux":
        install_qt_libraries()
    install_environment(VENV_DIRECTORY, "--editable", f"{PROJECT_ROOT}[dev]")
    if arguments[:1] == ["test"]:
        command = [str(get_executable(VENV_DIRECTORY, "pytest")), "-n", "auto", *arguments[1:]]
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        return subprocess.call(command, cwd=PROJECT_ROOT, env=environment)
    nnsel = get_executable(VENV_DIRECTORY, "nnsel")
    return subprocess.call([nnsel, *(arguments or ["--example", "radiata_pine"])])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
