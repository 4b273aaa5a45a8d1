"""Validation of a project's settings. An invalid value is reset to the default and reported."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from nnsel_gui.analysis.registry import ANALYSES  # also declares every setting
from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message
from nnsel_gui.study.settings import SETTINGS, ChoiceSetting, Setting, StudyNames
from nnsel_gui.study.study import Study

_MAX_VALUE_LENGTH = 60
_SAMPLE_NAMES = StudyNames(("model",), ("column",), ("coefficient",))


@dataclass(frozen=True)
class SettingResets:
    stored_values: Mapping[str, Any]  # setting key → the invalid value that the file holds
    outdated_run_ids: tuple[str, ...] = ()  # analyses whose saved run depends on such a value


NO_RESETS = SettingResets({})


def restore_settings(stored: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split `stored` into the parsed valid values and the invalid values, each by key."""
    valid, invalid = {}, {}
    for key, value in stored.items():
        try:
            # A setting that this version doesn't know is kept for the version that does.
            valid[key] = _parse_stored_value(SETTINGS[key], value) if key in SETTINGS else value
        except InputError, TypeError, ValueError, RecursionError:
            invalid[key] = value
    return valid, invalid


def _parse_stored_value(setting: Setting[Any], value: Any) -> Any:
    parsed = setting.parse_value(value)
    if isinstance(setting, ChoiceSetting) and parsed != setting.default:
        # `parse_value` skips callable options, but some of those do not depend on the study.
        options = setting.get_options(StudyNames())
        if parsed not in options and options == setting.get_options(_SAMPLE_NAMES):
            raise ValueError(f"{parsed!r} is not an option of {setting.key}")
    return parsed


def find_outdated_runs(study: Study, page_keys: Mapping[str, str], reset_keys: Collection[str]) -> tuple[str, ...]:
    """Return the ids in `page_keys` whose run reads a reset setting and does not match `study`."""
    return tuple(
        analysis.id
        for analysis in ANALYSES.values()
        if analysis.id in page_keys
        and any(setting.key in reset_keys for setting in analysis.settings)
        and analysis.compute_page_key(study) != page_keys[analysis.id]
    )


def describe_resets(resets: SettingResets) -> tuple[Message, ...]:
    """Return one sentence for each reset setting and each outdated run."""
    notes = []
    for key, value in resets.stored_values.items():
        label, text = SETTINGS[key].label, str(value)[:_MAX_VALUE_LENGTH]
        notes.append(
            Message(
                t"The setting “{label}” was reset to its default, because this version of nnsel does not accept the "
                t"saved value “{text}”."
            )
        )
    for title in (ANALYSES[analysis_id].title for analysis_id in resets.outdated_run_ids):
        notes.append(
            Message(t"The saved results of “{title}” do not match the reset settings, so it must be run again.")
        )
    return tuple(notes)
