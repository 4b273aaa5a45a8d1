import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "WINDIR" in os.environ:  # on Windows, the offscreen platform has no default font directory
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.join(os.environ["WINDIR"], "Fonts"))

import pytest
from hypothesis import settings

from tests.reference.markers import IMPLEMENTATIONS, require_method_calls

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Fail a test that doesn't run every method in its `reference` markers."""
    method_ids = {key for marker in item.iter_markers("reference") for key in marker.args} & IMPLEMENTATIONS.keys()
    if not method_ids:
        return (yield)
    with require_method_calls(method_ids):
        return (yield)
