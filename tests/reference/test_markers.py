"""Every method without a `compute` needs a test with a `reference` marker, and that test must run the method."""

import ast

import numpy as np
import pytest

import nnsel_gui.analysis.registry  # noqa: F401  (registers every method)
from nnsel_gui.core.bayes.posteriors import compute_posterior_probabilities
from nnsel_gui.core.methods import METHODS
from tests.reference.markers import IMPLEMENTATIONS, require_method_calls
from tests.support import TESTS_DIRECTORY


def find_marked_ids(source):
    """Return the ids in the `reference` markers of the test functions that are never skipped or expected to fail."""
    method_ids = set()
    for node in ast.parse(source).body:
        if not (isinstance(node, ast.FunctionDef) and node.name.startswith("test_")):
            continue
        decorators = [child for decorator in node.decorator_list for child in ast.walk(decorator)]
        if any(isinstance(child, ast.Attribute) and child.attr in ("skip", "skipif", "xfail") for child in decorators):
            continue
        for child in decorators:
            if isinstance(child, ast.Call) and ast.unparse(child.func) == "pytest.mark.reference":
                method_ids.update(map(ast.literal_eval, child.args))
    return method_ids


def test_every_method_without_compute_has_an_implementation_and_a_marker():
    sources = (path.read_text(encoding="utf-8") for path in TESTS_DIRECTORY.rglob("test_*.py"))
    marked_ids = set().union(*(find_marked_ids(source) for source in sources if "mark.reference" in source))
    assert set(IMPLEMENTATIONS) == {key for key, method in METHODS.items() if not hasattr(method, "compute")}
    assert set(IMPLEMENTATIONS) <= marked_ids <= set(METHODS)


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("def test_vif(): ...", {"vif"}),
        ("def check_vif(): ...", set()),
        ("@pytest.mark.skip\ndef test_vif(): ...", set()),
        ("@pytest.mark.xfail(reason='')\ndef test_vif(): ...", set()),
    ],
)
def test_marker_counts_only_on_a_test_that_runs(definition, expected):
    assert find_marked_ids(f"@pytest.mark.reference('vif')\n{definition}") == expected


def test_only_the_uncalled_method_is_reported():
    with (
        pytest.raises(AssertionError, match=r"never called: \{'vif': '[^']*'\}"),
        require_method_calls(["posterior_probability", "vif"]),
    ):
        compute_posterior_probabilities(np.zeros(2), np.ones(2))


@pytest.mark.reference("vif")
@pytest.mark.xfail(raises=AssertionError, strict=True, reason="the hook in conftest.py must fail this test")
def test_marked_test_fails_without_calling_its_method():
    pass
