"""The JSON of the Monte Carlo pages."""

from typing import Any

from nnsel_gui.analysis.monte_carlo.devezer import DevezerResult
from nnsel_gui.analysis.monte_carlo.planning import PlanningResult
from nnsel_gui.analysis.monte_carlo.simulation import SimulationResult
from nnsel_gui.analysis.monte_carlo.transitions import TransitionsResult
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.simulation.proportions import Proportions
from nnsel_gui.core.simulation.simulator import WinCounts
from nnsel_gui.presentation.page import build_json


def _serialize_run(run: WinCounts) -> dict[str, Any]:
    return {
        "truth": run.true_candidate_index,
        "criterion": run.score.id,
        "sigma": run.process.sigma,
        "selected": run.selection_rates,
        "selected_error": Proportions(run.selection_rates, run.draws).standard_errors,
        "wins": run.win_rates,
    }


@build_json.register
def _serialize_simulation(result: SimulationResult) -> dict[str, Any]:
    runs = [
        {
            **_serialize_run(run),
            "exact": None if isinstance(exact, Unavailable) else exact.matrix,
            "why_not_exact": exact.reason if isinstance(exact, Unavailable) else None,
            "outside_domain": run.out_of_domain_rates,
        }
        for run, exact in zip(result.counts.runs, result.exact_runs, strict=True)
    ]
    return {
        "draws": result.counts.draws,
        "precision": result.counts.precision,
        "seed": result.scenario.seed,
        "n": result.scenario.row_count,
        "models": [{"name": model.name, "formula": model.formula} for model in result.scenario.models],
        "runs": runs,
        "unavailable": {score.id: value.reason for score, value in result.scenario.unavailable_scores.items()},
    }


@build_json.register
def _serialize_transitions(result: TransitionsResult) -> dict[str, Any]:
    entries = [
        {
            "truth": run.true_candidate_index,
            "target": run.reference_index,
            "criterion": run.score.id,
            "matrix": chain.transition_matrix,
            "stationary": chain.stationary,
            "staying": chain.transition_matrix.diagonal()[run.reference_index],
            "steps": chain.hitting_times,
        }
        for run, chain in zip(result.counts.runs, result.chains, strict=True)
    ]
    return {"draws": result.counts.draws, "transitions": entries}


@build_json.register
def _serialize_planning(result: PlanningResult) -> dict[str, Any]:
    curves = [
        {
            "criterion": result.scenario.scores[index].id,
            "chance": result.probabilities[index],
            "by_n": result.by_rows[:, index],
            "by_sigma": result.by_sigma[:, index],
            "rows_needed": None if isinstance(size, Unavailable) else size.n,
            "rows_needed_error": None if isinstance(size, Unavailable) else size.standard_error,
        }
        for index, size in enumerate(result.required_sizes)
    ]
    inputs = {"truth": result.process.model_index, "draws": result.draws, "wanted": result.target_probability}
    return {"planning": {**inputs, "n": result.row_counts, "sigma": result.sigmas, "curves": curves}}


@build_json.register
def _serialize_devezer(result: DevezerResult) -> dict[str, Any]:
    formulas = [f"y ~ 0 + {terms}" for terms in result.model_terms.values()]
    runs = list(map(_serialize_run, result.counts.runs))
    return {"devezer": {"draws": result.counts.draws, "models": formulas, "runs": runs}}
