import re
import sys
from pathlib import PurePosixPath

import pytest
from installers.project import BUNDLE, PROJECT, PROJECT_ROOT, PYPROJECT
from installers.pruning import is_bundled_stdlib_file, is_bundled_wheel_file, prune_directory


@pytest.fixture(scope="module")
def imported_modules():
    """The modules that the package of the `nnsel` entry point imports."""
    package = re.split("[.:]", PROJECT["scripts"]["nnsel"])[0]
    source_directory = PROJECT_ROOT / PYPROJECT["tool"]["setuptools"]["package-dir"][package]
    source = "\n".join(path.read_text("utf-8") for path in source_directory.rglob("*.py"))
    return set(re.findall(r"^\s*(?:from|import) ([\w.]+)", source, re.MULTILINE))


@pytest.mark.parametrize(
    "path",
    [
        "numpy-2.6.0.dist-info/licenses/numpy/_core/include/numpy/libdivide/LICENSE.txt",
        "numpy/testing/__init__.py",
        "pandas/_testing/__init__.py",
        "docx/templates/default.docx",
        "ziamath/fonts/STIXTwoMath-Regular.ttf",
        "babel/global.dat",
        "babel/messages/mofile.py",
        "babel/locale-data/LICENSE.unicode",
        "babel/locale-data/root.dat",
        "babel/locale-data/es_419.dat",
        "babel/locale-data/zh_Hant_TW.dat",
        "PySide6/__init__.py",
        "PySide6/QtSvg.pyd",
        "PySide6/Qt6Svg.dll",
        "PySide6/QtSvg.abi3.so",
        "PySide6/Qt/lib/libQt6Svg.so.6",
        "PySide6/Qt/lib/QtSvg.framework/Versions/A/QtSvg",
        "PySide6/libpyside6.abi3.6.12.dylib",
        "PySide6/plugins/platforms/qwindows.dll",
        "PySide6/Qt/plugins/platforms/libqcocoa.dylib",
        "PySide6/Qt/plugins/wayland-shell-integration/libxdg-shell.so",
        "PySide6/translations/qtbase_zh_TW.qm",
    ],
)
def test_required_wheel_file_is_bundled(path):
    assert is_bundled_wheel_file(PurePosixPath(path))


@pytest.mark.parametrize(
    "path",
    [
        "bin/f2py",
        "scipy/linalg/tests/test_basic.py",
        "pyqtgraph/examples/Plotting.py",
        "babel/locale-data/ja.dat",
        "babel/locale-data/frr_DE.dat",
        "PySide6/QtCore.pyi",
        "PySide6/Qt6Quick.dll",
        "PySide6/Qt/lib/QtQml.framework/Versions/A/QtQml",
        "PySide6/Qt/plugins/sqldrivers/libqsqlite.so",
        "PySide6/Qt/translations/qtbase_ja.qm",
        "PySide6/Qt/translations/designer_de.qm",
        "PySide6/designer.exe",
    ],
)
def test_unused_wheel_file_is_excluded(path):
    assert not is_bundled_wheel_file(PurePosixPath(path))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("unittest/mock.py", True),
        ("_pyrepl/pager.py", True),  # imported by pydoc, which scipy imports
        ("lib-dynload/_zstd.cpython-315-x86_64-linux-gnu.so", True),
        ("lib-dynload/_ssl.cpython-315-x86_64-linux-gnu.so", False),
        ("config-3.15-x86_64-linux-gnu/Makefile", False),
        ("instrumented/_bz2.pyd", False),
        ("tkinter/__init__.py", False),
    ],
)
def test_standard_library_rules(path, expected):
    assert is_bundled_stdlib_file(PurePosixPath(path)) == expected


def test_pruning_removes_empty_directories_that_would_be_namespace_packages(tmp_path):
    for name in ("scipy/fft/tests/data/x.npz", "scipy/fft/__init__.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    prune_directory(tmp_path, is_bundled_wheel_file)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["__init__.py", "fft", "scipy"]


def test_every_imported_qt_module_is_bundled(imported_modules):
    prefix = "PySide6.Qt"
    qt_modules = {name.removeprefix(prefix) for name in imported_modules if name.startswith(prefix)}
    assert {"Widgets"} <= qt_modules <= set(BUNDLE["qt"]["libraries"])


def test_every_imported_standard_module_is_bundled(imported_modules):
    names = {name.split(".")[0] for name in imported_modules} & sys.stdlib_module_names
    assert [name for name in names if not is_bundled_stdlib_file(PurePosixPath(name))] == []
