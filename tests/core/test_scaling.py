import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnsel_gui.core.scaling import compute_norms, rescale_to_unit

VALUES = np.random.default_rng(0).normal(size=(5, 3))


@pytest.mark.parametrize("scale", [0, 1e-300, 1, 1e300])
def test_norms_match_hypot(scale):
    expected = [math.hypot(*row) for row in scale * VALUES]
    assert_allclose(compute_norms(scale * VALUES, axis=1), expected, rtol=1e-15)


def test_rescaling_changes_no_bit_in_the_ordinary_range():
    assert_array_equal(compute_norms(VALUES, axis=0), np.linalg.norm(VALUES, axis=0))
    assert_array_equal(rescale_to_unit(2.0**900 * VALUES), rescale_to_unit(VALUES))
