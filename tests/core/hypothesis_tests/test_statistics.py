import numpy as np
from numpy.testing import assert_allclose

from nnsel_gui.core.hypothesis_tests.statistics import Projector
from tests.core.hypothesis_tests.reference_implementation import compute_hat_matrix


def test_leverages_include_the_columns_of_each_draw():
    rng = np.random.default_rng(0)
    shared, columns = rng.normal(size=(10, 2)), rng.normal(size=(3, 10))
    expected = [np.diag(compute_hat_matrix(np.c_[shared, column])) for column in columns]
    assert_allclose(Projector(np.linalg.qr(shared).Q.T).with_columns([columns]).leverages, expected)
