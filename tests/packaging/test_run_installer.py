"""The .run's scripts and the shell launcher, with a stub for the private Python."""

import shutil
import subprocess
import sys

import pytest
from installers.files import copy_file
from installers.linux import LINUX_SOURCE_DIRECTORY
from installers.runtime import write_shell_launcher

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("xz"), reason="requires Linux and xz")


def run_installer(payload_directory, prefix, stub_script="true", minimum_glibc="2.4"):
    """Create a payload whose interpreter runs `stub_script`, and return install.sh's exit code."""
    usr = payload_directory / "usr"
    interpreter = usr / "lib/nnsel/runtime/python"
    interpreter.parent.mkdir(parents=True)
    interpreter.write_text(f"#!/bin/sh\n{stub_script}\n")
    interpreter.chmod(0o755)
    write_shell_launcher(usr / "lib/nnsel/nnsel", interpreter)
    (usr / "bin").mkdir()
    (usr / "bin/nnsel").symlink_to("../lib/nnsel/nnsel")
    copy_file(LINUX_SOURCE_DIRECTORY / "nnsel.desktop", usr / "share/applications/nnsel.desktop")
    shutil.copy(LINUX_SOURCE_DIRECTORY / "uninstall.sh", payload_directory)
    (payload_directory / "minimum-glibc").write_text(minimum_glibc)
    shutil.make_archive(payload_directory / "data", "xztar", payload_directory, "usr")
    command = ["sh", LINUX_SOURCE_DIRECTORY / "install.sh", prefix]
    return subprocess.call(command, cwd=payload_directory)


def test_version_that_fails_to_start_does_not_replace_the_installed_one(tmp_path):
    prefix = tmp_path / "Žofie 王"
    assert run_installer(tmp_path / "1", prefix, "echo one") == 0
    assert run_installer(tmp_path / "2", prefix, "exit 1") != 0
    assert subprocess.check_output(prefix / "bin/nnsel") == b"one\n"
    assert [path.name for path in (prefix / "lib").iterdir()] == ["nnsel"]


def test_older_glibc_is_rejected_before_any_file_is_written(tmp_path, capfd):
    assert run_installer(tmp_path / "1", tmp_path / "prefix", minimum_glibc="2.999") == 1
    assert "requires glibc 2.999" in capfd.readouterr().err
    assert not (tmp_path / "prefix").exists()


def test_launcher_forwards_arguments_unchanged(tmp_path):
    run_installer(tmp_path / "1", tmp_path / "prefix", r'printf "%s\n" "$@"')
    stdout = subprocess.check_output([tmp_path / "prefix/bin/nnsel", "-m", "y ~ *"], text=True)
    assert stdout.splitlines()[-2:] == ["-m", "y ~ *"]


def test_desktop_entry_escapes_the_prefix(tmp_path):
    run_installer(tmp_path / "1", tmp_path / '5% of "$x"')
    entry = (tmp_path / '5% of "$x"/share/applications/nnsel.desktop').read_text()
    assert rf'Exec="{tmp_path}/5%% of \\"\\$x\\"/bin/nnsel" %f' in entry.splitlines()


def test_uninstalling_keeps_files_that_were_not_installed(tmp_path):
    prefix = tmp_path / "prefix"
    run_installer(tmp_path / "1", prefix)
    (prefix / "lib/nnsel/mine.nnsel").touch()
    subprocess.run(prefix / "lib/nnsel/uninstall", check=True)
    assert [path.name for path in prefix.rglob("*nnsel*") if not path.is_dir()] == ["mine.nnsel"]
