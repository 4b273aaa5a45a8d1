"""Checks that generate.R reproduces the committed reference values."""

import json
import shutil
import subprocess

import pytest

from tests.support import REFERENCE_NAMES, TESTS_DIRECTORY, load_reference

# What `--quick` omits from radiata_pine.json.
TRAINING_SAMPLE_KEYS = {
    "training_samples", "intrinsic_arithmetic", "intrinsic_geometric", "intrinsic_median", "spiegelhalter_smith",
}  # fmt: skip


def flatten_json(value, path=()):
    """Return a dict from each scalar's path of keys and indices to the scalar."""
    if not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: scalar for name, child in children for key, scalar in flatten_json(child, (*path, name)).items()}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_generator_reproduces_committed_values(tmp_path):
    if subprocess.run(["Rscript", "-e", "library(lmtest); library(sandwich); library(jsonlite)"]).returncode:
        pytest.skip("needs the R packages lmtest, sandwich and jsonlite")
    subprocess.run(["Rscript", TESTS_DIRECTORY / "reference" / "generate.R", tmp_path, "--quick"], check=True)
    generated = {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in tmp_path.iterdir()}
    assert set(generated) >= {*REFERENCE_NAMES, "additional_cases"}
    for name, actual in generated.items():
        expected = flatten_json(load_reference(name))
        if name == "radiata_pine":
            expected = {path: value for path, value in expected.items() if TRAINING_SAMPLE_KEYS.isdisjoint(path)}
        assert flatten_json(actual) == {
            path: pytest.approx(value, rel=1e-6, abs=0) if isinstance(value, float) else value
            for path, value in expected.items()
        }, name
