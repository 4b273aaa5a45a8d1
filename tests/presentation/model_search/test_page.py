from nnsel_gui.analysis.model_search.settings import FORCED_TERMS
from nnsel_gui.analysis.model_search.subsets import SUBSETS
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.presentation.registry import describe_state
from tests.presentation.helpers import get_block, run_to_page
from tests.support import EXAMPLES_DIRECTORY, load_study

CRIME = EXAMPLES_DIRECTORY / "us_crime.csv"


def test_page_names_the_best_subset_and_warns_of_selection():
    page = run_to_page(SUBSETS, Workspace(load_study(EXAMPLES_DIRECTORY / "hald.csv", "y ~ .")))
    assert page.blocks[0].text.get_argument("terms") == ("x1", "x2")
    assert get_block(page, "subsets").formulas[0] == "y ~ x1 + x2"
    assert ["optimistic" in str(b.text) for b in page.blocks if getattr(b, "role", "") == "caution"] == [True]


def test_notes_name_the_dependent_term_its_parent_and_the_forced_terms():
    study = load_study(CRIME, "y ~ Ed + Ed:factor(So)").with_setting(FORCED_TERMS, "Po1")
    dependency, forced = (block.text for block in run_to_page(SUBSETS, Workspace(study)).blocks[-2:])
    assert (dependency.get_argument("term"), dependency.get_argument("parent")) == ("Ed:factor(So)", "Ed")
    assert forced.get_argument("scope.forced_terms") == ("Po1",)


def test_partial_search_is_labelled_and_omits_probabilities():
    workspace = Workspace(load_study(CRIME, "y ~ . + Ed:Po1 + M:Ed + U1:U2"))
    steps = list(SUBSETS.iter_steps(workspace))
    partial_step = next(step for step in steps if step.result)
    assert 0 < partial_step.completed < partial_step.total == steps[-1].completed == 2**18
    page = describe_state(SUBSETS, partial_step.result, workspace)
    assert "so far" in str(page.blocks[0].text)
    assert "probability" not in [column.format for column in get_block(page, "subsets").columns]
