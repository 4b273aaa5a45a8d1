"""Laplace's approximations beside the exact values."""

from collections.abc import Iterator, Sequence

from nnsel_gui.analysis.bayes.laplace import LaplaceCheck
from nnsel_gui.core.bayes.marginal_likelihood import laplace_mle, laplace_mode
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.bayes.tables import build_log_marginal_column
from nnsel_gui.presentation.page import Block, ResultTable, TableColumn, Text, build_model_column

_ERROR_TITLES = {laplace_mode.id: Message("Error at the mode"), laplace_mle.id: Message("Error at the MLE")}


def iter_laplace_blocks(checks: Sequence[LaplaceCheck]) -> Iterator[Block]:
    if not checks:
        return
    columns = [build_model_column(checks[0].exact.models), build_log_marginal_column(checks[0].exact)]
    for check in checks:
        column, title = build_log_marginal_column(check.approximate), _ERROR_TITLES[check.approximate.method.id]
        help_text = Message("The approximation minus the exact conjugate value.")
        columns += [column, TableColumn(title, check.errors, help=help_text, calculation=column.calculation)]
    yield ResultTable("laplace", Message("Conjugate log marginal likelihood, and Laplace's errors"), tuple(columns))
    for check in checks:
        if check.is_inaccurate:
            method, error = check.approximate.method.label, check.max_log_factor_error
            yield Text(
                Message(t"{method} is wrong by a factor of {error:log} for one pair. Use the exact conjugate value."),
                "caution",
            )
