from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.errors import InputError
from nnsel_gui.study.settings import SETTINGS, format_row_ranges
from nnsel_gui.study.study import MAX_MODEL_COUNT, Study

assert ANALYSES  # importing them declares the settings


@pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)
def test_default_round_trips_through_text(setting):
    raw_value = setting.default if isinstance(setting.default, bool) else setting.format_value(setting.default)
    assert setting.parse_value(raw_value) == pytest.approx(setting.default)


@given(st.sampled_from(list(SETTINGS.values())), st.text("0123456789,.=-e( xnA−") | st.floats())
def test_any_input_is_parsed_or_raises_input_error(setting, raw_value):
    try:
        parsed = setting.parse_value(raw_value)
    except InputError as error:
        assert len(str(error)) > 10
    else:
        assert setting.parse_value(parsed) == parsed


@pytest.mark.parametrize(
    ("key", "raw_value", "expected"),
    [("simulation.draws", "1,500", 1500), ("simulation.draws", "1e6", 10**6), ("level", "0,01", 0.01)],
)
def test_number_parsing_accepts_separators_and_exponents(key, raw_value, expected):
    assert SETTINGS[key].parse_value(raw_value) == expected


def test_ambiguous_comma_is_rejected():
    with pytest.raises(InputError):
        SETTINGS["g"].parse_value("1,500")


@given(st.sets(st.integers(0, 30)))
def test_row_ranges_round_trip(rows):
    ranges = SETTINGS["training.training_rows"].parse_ranges(format_row_ranges(rows))
    assert [row for row_range in ranges for row in row_range] == sorted(rows)


def test_settings_are_updated_when_model_is_renamed_or_removed():
    study = Study().with_models_added("y ~ x", "y ~ z")
    study = study.with_setting(SETTINGS["priors"], "A=1,B=3").with_setting(SETTINGS["pair.first"], "B")
    renamed = study.with_model(1, replace(study.models[1], name="mine"))
    assert renamed.settings == {"priors": (("A", 1), ("mine", 3)), "pair.first": "mine"}
    assert study.with_model(1, None).settings == {"priors": (("A", 1),)}


def test_too_many_models_are_rejected():
    with pytest.raises(InputError, match="At most 500"):
        Study().with_models_added(*["y ~ x"] * (MAX_MODEL_COUNT + 1))
