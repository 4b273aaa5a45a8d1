"""The lock, bundle.toml and the workflows agree with pyproject.toml."""

import re

import pytest
from installers.project import BUNDLE, LOCK_PATH, PROJECT, PROJECT_ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


@pytest.mark.parametrize("sys_platform", ["linux", "win32", "darwin"])
def test_lock_pins_every_declared_dependency(sys_platform):
    lines = [line for line in LOCK_PATH.read_text("utf-8").splitlines() if not line.startswith("#")]
    pinned_versions = {
        pin.name: str(pin.specifier).removeprefix("==")
        for pin in map(Requirement, lines)
        if not pin.marker or pin.marker.evaluate({"sys_platform": sys_platform})
    }
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert pinned_versions[canonicalize_name(requirement.name)] in requirement.specifier


def test_installers_and_workflows_use_the_required_python_version():
    expected_version = PROJECT["requires-python"].removeprefix(">=")
    assert BUNDLE["python"]["version"] == expected_version
    for workflow_path in PROJECT_ROOT.glob(".github/workflows/*.yml"):
        versions = re.findall(r'python(?:-version: "|:)([\d.]+)', workflow_path.read_text("utf-8"))
        assert set(versions) == {expected_version}
