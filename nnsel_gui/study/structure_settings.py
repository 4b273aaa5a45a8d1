"""The settings of the rows' structure, which every analysis depends on."""

from collections.abc import Mapping
from typing import Any

from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.data.time_index import AUTO, NO_GROUP, ROW_ORDER, format_choice
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.study.settings import AUTOMATIC, BooleanSetting, ChoiceSetting, Setting, StudyNames


class _ColumnSetting(ChoiceSetting):
    """One of a few keywords, or a column's name."""

    @property
    def metavar(self) -> str:
        return "|".join([*self.get_options(StudyNames()), "COLUMN"])

    def parse_value(self, value: Any) -> str:
        return self.default if value in (None, "") else str(value)


def _list_columns(names: StudyNames) -> Mapping[str, DisplayText]:
    return {format_choice(name): name for name in names.columns}


GROUP = _ColumnSetting(
    "structure.group", Message("Group"),
    Message("The column whose rows may be correlated, such as a school, or a panel's unit."), AUTO,
    options=lambda names: {AUTO: AUTOMATIC, NO_GROUP: Message("none"), **_list_columns(names)},
)  # fmt: skip
TIME = _ColumnSetting(
    "structure.time", Message("Time"), Message("The column that lags, differences and autocorrelation follow."), AUTO,
    options=lambda names: {AUTO: AUTOMATIC, ROW_ORDER: Message("the row order"), **_list_columns(names)},
)  # fmt: skip
ERROR_MODEL = ChoiceSetting(
    "structure.error_model", Message("Error model"),
    Message("Automatic adjusts the conclusions to the rows' structure. Any other choice applies to the tables too."),
    AUTO,
    options={
        AUTO: AUTOMATIC,
        ErrorModel.INDEPENDENT.value: Message("independent"),
        ErrorModel.RANDOM_INTERCEPT.value: Message("random intercept"),
        ErrorModel.AR1.value: Message("AR(1)"),
    },
)  # fmt: skip
TIME_ORDER = BooleanSetting(
    "tests.time_order", Message("Rows may be in time order"),
    Message("Turn it off if the rows are not a time series, whatever their order and columns suggest."), True,
)  # fmt: skip
STRUCTURE_SETTINGS: tuple[Setting[Any], ...] = (GROUP, TIME, ERROR_MODEL, TIME_ORDER)
