"""The analyses and settings that a command's keywords select."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import Any

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.methods import METHODS
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import Setting
from nnsel_gui.study.study import Study


def get_analysis(analysis_id: str) -> Analysis[Any]:
    return ANALYSES[analysis_id]


def get_command_analyses(command: str) -> list[Analysis[Any]]:
    return [analysis for analysis in ANALYSES.values() if analysis.command == command]


def get_command_settings(command: str) -> dict[str, Setting[Any]]:
    """Return the settings of `command`, by keyword."""
    declared = (setting for analysis in get_command_analyses(command) for setting in analysis.settings)
    return {setting.keyword: setting for setting in (SEED, *declared)}


def get_default_methods() -> frozenset[str]:
    return frozenset(key for key, method in METHODS.items() if method.runs_by_default)


def select_analyses(
    command: str,
    methods: Collection[str] = (),
    show: Collection[str] = (),
    explicit_settings: Iterable[Setting[Any]] = (),
) -> list[Analysis[Any]]:
    """Select the analyses that `command` runs for the ids in `methods` and `show`.

    If both are empty, each of `explicit_settings` that no default analysis reads adds one that does.
    """
    available = get_command_analyses(command)
    method_ids = list(dict.fromkeys(key for analysis in available for key in analysis.methods))
    for name in methods:
        check_choice(name, method_ids, Message(t"There is no method “{name}”."))
    for name in show:
        check_choice(name, [analysis.id for analysis in available], Message(t"There is no page “{name}”."))
    selected = {analysis for analysis in available if analysis.id in show}
    if command != "compare":
        selected = selected or {available[0]}
    elif methods or not show:
        requested = set(methods) or get_default_methods()
        selected |= {a for a in available if a.always_runs or not requested.isdisjoint(a.methods)}
        selected |= {analysis for analysis in available if analysis.runs_by_default and not methods}
    for setting in () if methods or show else explicit_settings:
        if setting is not SEED and not any(setting in analysis.settings for analysis in selected):
            selected.add(next(analysis for analysis in available if setting in analysis.settings))
    return [analysis for analysis in available if analysis in selected]


def check_choice(name: str, choices: list[str], error: Message) -> None:
    """Raise InputError with `error` and a suggestion, unless `name` is one of `choices`."""
    if name not in choices:
        match = get_close_matches(str(name).lower(), choices, 1)
        suggestion = Message(t"Did you mean {match}?") if match else Message(t"Use {choices:or}.")
        raise InputError(join_sentences(error, suggestion))


def iter_unused_setting_notes(
    study: Study, analyses: Iterable[Analysis[Any]], explicit_settings: Iterable[Setting[Any]]
) -> Iterator[Message]:
    """Yield a note for each of `explicit_settings` that has no effect on `analyses`."""
    used_keywords = dict.fromkeys(setting.keyword for analysis in analyses for setting in analysis.settings)
    for setting in explicit_settings:
        flag = setting.keyword
        if flag in used_keywords:
            if not setting.is_visible(study):
                yield Message(t"{flag:flag} has no effect with the other settings as they are.")
        elif other := next((keyword for keyword in used_keywords if keyword.endswith(f"_{flag}")), None):
            yield Message(t"{flag:flag} has no effect on these pages: use {other:flag}.")
        elif setting is not SEED:
            yield Message(t"{flag:flag} has no effect on these pages.")
