import numpy as np
import pytest

from nnsel_gui.core.hypothesis_tests.exceedances import NullDistribution, count_exceedances


# Davison and Hinkley (1997): p = (1 + exceedances) / (1 + draws). The draws are ±1, ±2, …, ±19.
@pytest.mark.parametrize(("observed", "expected"), [(20, 1 / 20), (19, 2 / 20), (-15.5, 5 / 20), (0, 1)])
def test_p_value_counts_the_observed_statistic_as_a_draw(observed, expected):
    simulated = np.arange(1.0, 20) * np.resize([1, -1], 19)
    distribution = NullDistribution({"t": observed}, lambda rng, count: {"t": simulated}, block_size=19)
    [counters] = count_exceedances(distribution, 19, seed=1)
    assert counters["t"].p_value == pytest.approx(expected, rel=1e-12)
    assert counters["t"].standard_error == pytest.approx(np.sqrt(expected * (1 - expected) / 19))


def test_last_block_is_truncated_to_the_draw_count():
    distribution = NullDistribution({"t": 1.0}, lambda rng, count: {"t": np.full(count, 2.0)}, block_size=10)
    assert [counters["t"].draws for counters in count_exceedances(distribution, 23, seed=1)] == [10, 20, 23]
