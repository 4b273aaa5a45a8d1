"""Snapshots of every page on every example, which detect unintended changes.

They are the program's own output, so they show stability and not correctness. After an intended
change, run `python -m tests.regression.pages [PAGE...]` and review the diff.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np

import nnsel_gui
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.presentation.page import ResultTable
from nnsel_gui.study.examples import load_examples

SNAPSHOT_DIRECTORY = Path(__file__).parent / "snapshots"
KEYWORDS = {
    "stability": {"subsamples": 100},
    "confidence_set": {"resamples": 199},
    "tests": {"test_draws": 199},
    "all_pairs": {"test_draws": 199},
    "quandt": {"quandt_draws": 19},
    "training_samples": {"training_draws": 200},
    "bayes_factors": {"all_bayes_factors": True},
    "criteria": {"all_criteria": True},
    "simulation": {"draws": 2000},
    "transitions": {"draws": 2000},
    "planning": {"point_draws": 1000},
    "devezer": {"replicates": 1000},
    "subsets": {"inclusion": True},
}
_PROSE_KEYS = (
    *("verdict", "caution", "cautions", "sentence", "sample", "why"),
    *("unavailable", "no_verdict", "why_not_exact"),
)
_LAYER_FIELDS = ("x", "y", "low", "high", "values")
_MAX_LISTED_VALUES = 12


def run_page(page_id):
    """Yield the id and the results of each example that the page accepts."""
    command = getattr(nnsel_gui, ANALYSES[page_id].command)
    for example in list(load_examples().values())[: 1 if page_id == "devezer" else None]:
        models = example.models[-1] if page_id == "subsets" else example.models
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                results = command(example.path, models, show=[page_id], **KEYWORDS.get(page_id, {}))
        except nnsel_gui.InputError:
            continue
        yield example.id, results


def collect_numbers(results):
    """Flatten the JSON, the tables and the figures to {path: value}, without any prose."""
    is_coefficients = results.report.sections[0].analysis.id == "coefficients"
    values = {key: value for key, value in results.items() if key != "models" or is_coefficients}
    numbers = dict(_flatten_json(values, "json"))
    for block in (block for section in results.report.sections for block in section.page.blocks):
        if isinstance(block, ResultTable):
            for index, column in enumerate(block.columns):
                if column.format != "text":
                    numbers[f"table/{block.id}/{index}"] = _summarize_values(column.values)
        elif isinstance(block, Figure):
            for index, layer in enumerate(block.layers):
                arrays = [np.ravel(getattr(layer, name, ())) for name in _LAYER_FIELDS]
                numbers[f"figure/{block.id}/{index}"] = _summarize_values(np.concatenate(arrays), 0)
    return numbers


def _flatten_json(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            if key in _PROSE_KEYS:
                yield f"{path}/{key}", list(item) if isinstance(item, dict) else bool(item)
            else:
                yield from _flatten_json(item, f"{path}/{key}")
    elif isinstance(value, list) and all(type(item) is float or item is None for item in value):
        yield path, _summarize_values(value)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for index, item in enumerate(value):
            yield from _flatten_json(item, f"{path}/{index}")
    else:
        yield path, _round_number(value) if isinstance(value, float) else value


def _summarize_values(values, max_length=_MAX_LISTED_VALUES):
    """List short arrays, and reduce long ones to their length and two sums."""
    values = np.array(values, dtype=float)
    if len(values) > max_length:
        sizes = np.abs(np.where(np.isfinite(values), values, 0))
        values = [len(values), sizes.sum(), sizes @ np.arange(len(values))]
    return [_round_number(value) for value in values]


def _round_number(value):
    return float(f"{value:.9g}") if np.isfinite(value) else None


def write_snapshots(page_id):
    numbers, texts = {}, []
    for example_id, results in run_page(page_id):
        numbers |= {f"{example_id}/{key}": value for key, value in collect_numbers(results).items()}
        texts.append(str(results))
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in numbers.items())
    (SNAPSHOT_DIRECTORY / f"{page_id}.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
    (SNAPSHOT_DIRECTORY / f"{page_id}.txt").write_text("\n".join(texts), encoding="utf-8")


if __name__ == "__main__":
    for argument in sys.argv[1:] or ANALYSES:
        write_snapshots(argument)
