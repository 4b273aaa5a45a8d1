"""The provenance of a report: the data edits, the methods with their references, and the settings."""

import re
from collections.abc import Iterator
from typing import Any

from nnsel_gui import __version__
from nnsel_gui.analysis.registry import TABS
from nnsel_gui.core.methods import METHODS, Method
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.i18n.message import format_argument
from nnsel_gui.presentation.page import ResultTable, TableColumn
from nnsel_gui.presentation.report import Report, ReportSection
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import (
    BooleanSetting,
    ChoiceSetting,
    MultiChoiceSetting,
    NumberSetting,
    Setting,
    StudyNames,
)
from nnsel_gui.study.structure_settings import STRUCTURE_SETTINGS
from nnsel_gui.study.study import Study

_INITIALS = re.compile(r",(?: (?:\w\.-?)+)+")
_MAX_LEVEL_CHANGES = 30  # listed for each column
_ALL_SECTIONS = Message("All", context="sections of a report")


def build_section_title(section: ReportSection) -> DisplayText:
    """Qualify the page's title with its tab's, since pages on different tabs share titles."""
    tab, title = _get_tab_title(section), section.analysis.title
    return title if title == tab else Message(t"{tab}: {title}")


def describe_data(report: Report) -> Iterator[Message]:
    """Yield a sentence for the data set, its sample and each of its edits."""
    if (data := report.study.data) is None:
        return
    edits = data.edits
    yield Message(t"The data are “{data.name}”.")
    if report.sample_note:
        yield report.sample_note
    for original, name in edits.names:
        yield Message(t"The column {original} was renamed to {name}.")
    yield from _describe_level_maps(data)
    if rows := sorted({row for _, row, _ in edits.cells}):
        yield Message(t"Row {rows:row} was edited manually.", t"Rows {rows:row} were edited manually.", count=len(rows))
    for name, expression in edits.computed:
        yield Message(t"{name} is computed as {expression}.")
    for name, kind in edits.kinds:
        yield {
            "number": Message(t"{name} is treated as a number."),
            "factor": Message(t"{name} is treated as a factor."),
            "date": Message(t"{name} is treated as a date."),
        }[kind]
    for name, level in edits.references:
        yield Message(t"The reference level of {name} is {level}.")
    if conditions := edits.filters:
        yield Message(t"Only rows with {conditions:1000} are used.")
    if rows := list(edits.excluded):
        yield Message(
            t"Row {rows:row} was excluded manually.", t"Rows {rows:row} were excluded manually.", count=len(rows)
        )
    if weights := edits.weights:
        yield Message(t"Rows are weighted by {weights}.")


def _describe_level_maps(data: Dataset) -> Iterator[Message]:
    for name, level_map in data.edits.level_maps.items():
        groups: dict[str, list[str]] = {level: [] for level in level_map.values()}
        for original in data.overlay.original_levels.get(name, ()):
            groups.get(level_map.get(original, original), []).append(f"“{original}”")
        changes = [(level, originals) for level, originals in groups.items() if originals]
        for level, originals in changes[:_MAX_LEVEL_CHANGES]:
            if len(originals) > 1:
                yield Message(t"In {name}, the levels {originals:30} were merged as “{level}”.")
            else:
                yield Message(t"In {name}, the level {originals} was renamed to “{level}”.")
        if count := len(changes[_MAX_LEVEL_CHANGES:]):
            yield Message(
                t"{count} more level of {name} was renamed or merged.",
                t"{count} more levels of {name} were renamed or merged.",
                count=count,
            )


def describe_methods(report: Report) -> Iterator[Message]:
    """Yield the sentences of the methods paragraph."""
    version, seed = __version__, report.study[SEED]
    yield Message(t"The analysis was made with nnsel {version}.")
    if report.study.data and report.sample_note:
        if report.study.data.weights:
            yield Message("Every model was fitted by weighted least squares to the same rows.")
        else:
            yield Message("Every model was fitted by ordinary least squares to the same rows.")
    methods_by_tab: dict[Message, list[DisplayText]] = {}
    for key, section in _find_first_uses(report).items():
        methods_by_tab.setdefault(_get_tab_title(section), []).append(_cite_method(METHODS[key]))
    for tab, methods in methods_by_tab.items():
        yield Message(t"The results under “{tab}” use {methods:1000}.")
    yield Message(t"Any random numbers were drawn with the seed {seed:d}.")


def collect_references(report: Report) -> list[str]:
    sources = (METHODS[key].references for key in _find_first_uses(report))
    return sorted({line for source in sources for line in source.splitlines()}, key=str.casefold)


def shorten_citation(citation: str) -> str:
    """Convert a full `citation` to the author-year form "Hannan and Quinn, 1979"."""
    match = re.match(r"(.+?) \((\d{4}\w?)\)", citation)
    if match is None:
        return citation.partition(". ")[0]
    surnames = re.split(", and |, | and ", _INITIALS.sub("", match[1]))
    author, year = surnames[0], match[2]
    return translate(t"{author} et al., {year}") if len(surnames) > 2 else translate(t"{surnames}, {year}")


def build_settings_table(report: Report) -> ResultTable:
    """List each setting that affects a result, once."""
    study, sections = report.study, dict[Setting[Any], DisplayText]({SEED: _ALL_SECTIONS})
    for section in _sort_summary_last(report):
        analysis = section.analysis
        for setting in analysis.settings:
            is_relevant = setting not in analysis.view_settings or setting.key in study.settings
            if is_relevant and setting.is_visible(study) and _format_setting(setting, study):
                is_shared = "." not in setting.key or setting in STRUCTURE_SETTINGS
                sections.setdefault(setting, _ALL_SECTIONS if is_shared else build_section_title(section))
    rows = sorted(sections, key=lambda setting: sections[setting] != _ALL_SECTIONS)
    columns = (
        TableColumn(Message("Setting"), [setting.label for setting in rows], "text"),
        TableColumn(Message("Value"), [_format_setting(setting, study) for setting in rows], "text"),
        TableColumn(Message("Section"), [sections[setting] for setting in rows], "text"),
    )
    return ResultTable("settings", Message("Settings"), columns, Message("Any others were left empty."))


def _format_setting(setting: Setting[Any], study: Study) -> DisplayText:
    value = study[setting]
    if isinstance(setting, BooleanSetting):
        return Message("yes") if value else Message("no")
    if isinstance(setting, ChoiceSetting | MultiChoiceSetting):
        labels = setting.get_options(StudyNames())
        selected = [value] if isinstance(value, str) else value
        return format_argument(tuple(labels.get(option, option) for option in selected), "comma")
    if isinstance(setting, NumberSetting) and value is None:
        return setting.placeholder
    return setting.format_value(value)


def _get_tab_title(section: ReportSection) -> Message:
    return next(tab for tab, analyses in TABS.items() if section.analysis in analyses)


def _sort_summary_last(report: Report) -> list[ReportSection]:
    """Move the summary to the end, so that methods and settings are attributed to the other sections."""
    return sorted(report.sections, key=lambda section: section.analysis.id == "summary")


def _find_first_uses(report: Report) -> dict[str, ReportSection]:
    uses: dict[str, ReportSection] = {}
    for section in _sort_summary_last(report):
        for key in section.page.methods:
            if key in METHODS:  # a saved page may name one from another version
                uses.setdefault(key, section)
    return uses


def _cite_method(method: Method) -> DisplayText:
    citations = "; ".join(map(shorten_citation, method.references.splitlines()))
    return Message(t"{method.label} ({citations})") if citations else method.label
