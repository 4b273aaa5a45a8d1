from nnsel_gui.study.structure_settings import GROUP, TIME_ORDER
from nnsel_gui.ui.self_test import wait_until_idle
from tests.analysis.structure.helpers import build_study, load_frame
from tests.ui.helpers import trigger_menu_item


def test_structure_is_shown_changed_and_undone(window):
    study = build_study(load_frame("grunfeld"), ("invest ~ value", "invest ~ value + capital"))
    window.document.reset_study(study)
    widget = window.workbench.data_pane.structure_button

    def choose_and_get_label(*path):
        if path:
            trigger_menu_item(widget.button.menu(), *path)
        wait_until_idle(window)
        return str(widget.label)

    assert choose_and_get_label() == "Panel: firm (11) × year (10) · detected"
    assert choose_and_get_label("Time", "not a time series") == "11 groups by firm · chosen"
    assert not window.document.study[TIME_ORDER]
    assert choose_and_get_label("Group", "none") == "Independent rows · chosen"
    assert choose_and_get_label("Time", "year") == "Structure of the rows"
    assert "have the same year" in window.workbench.data_pane.structure_error_label.text()
    window.document.undo_stack.undo()
    assert (choose_and_get_label(), window.document.study[GROUP]) == ("Independent rows · chosen", "none")
    assert not window.workbench.data_pane.structure_error_label.text()
    assert choose_and_get_label("Detect everything").endswith("detected")
    assert window.document.study == study
