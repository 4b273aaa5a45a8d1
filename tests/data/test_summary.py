import numpy as np
import pytest

from nnsel_gui.data.summary import compute_sort_order, summarise_column
from tests.data.tables import NA, build_column, load_plain_dataset


def summarise_cells(cells):
    return summarise_column(build_column("x", cells), np.ones(len(cells), bool))


def test_statistics_match_r():
    # R 4.2.2: y <- read.csv("plain.csv")$y[-1]; mean(y); sd(y); quantile(y)
    data = load_plain_dataset().with_cell("y", 0, None)
    summary = summarise_column(data.get_column("y"), data.selection.included)
    assert (summary.valid_count, summary.missing_count, sum(summary.bin_counts)) == (11, 1, 11)
    assert (summary.mean, summary.sd) == pytest.approx((8.309091, 3.106591))
    assert summary.quartiles == pytest.approx((4, 6.05, 7.4, 10.55, 13.5))


def test_a_factor_counts_the_rows_in_use():
    data = load_plain_dataset().with_filter("g != 'a' & x > 2")
    summary = summarise_column(data.get_column("g"), data.selection.included)
    assert (summary.reference, summary.bin_counts) == ("b", (3, 4))
    assert summary.most_common == (("c", 4), ("b", 3))


def test_integers_get_one_bin_each():
    assert summarise_cells([1, 1, 2, 4]).bin_counts == (2, 1, 0, 1)


@pytest.mark.parametrize("cells", [[5.5], [1e300, 1e300], [-1.7e308, 1.7e308], [1e-320, 0], [NA]])
def test_extreme_columns_are_summarised(cells):
    summary = summarise_cells(cells)
    assert sum(summary.bin_counts) == summary.valid_count == len(cells) - summary.missing_count


def test_sorting_keeps_ties_in_file_order_and_missing_values_last():
    numbers, factor = (build_column("x", [2, NA, 1, 2]), build_column("g", ["10", None, "9", "B", "a"]))
    assert compute_sort_order(numbers, descending=False).tolist() == [2, 0, 3, 1]
    assert compute_sort_order(numbers, descending=True).tolist() == [0, 3, 2, 1]
    assert compute_sort_order(factor, descending=False).tolist() == [2, 0, 4, 3, 1]
