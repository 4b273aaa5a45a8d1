import shutil

import pytest

from nnsel_gui.data.dataset import Dataset
from nnsel_gui.readers import read_table
from nnsel_gui.study.study import Study
from nnsel_gui.ui.files import prompts
from nnsel_gui.ui.self_test import wait_until_idle
from tests.support import INPUTS_DIRECTORY
from tests.ui.helpers import trigger_menu_item


@pytest.fixture
def export_to(window, tmp_path, monkeypatch):
    source = shutil.copy(INPUTS_DIRECTORY / "plain.csv", tmp_path / "plain.csv")
    window.document.reset_study(Study(Dataset(read_table(source), "plain", {"path": str(source)})))
    wait_until_idle(window)

    def trigger_export(name, item):
        monkeypatch.setattr(prompts, "choose_save_path", lambda *arguments: tmp_path / name)
        trigger_menu_item(window.menuBar().actions()[0].menu(), "Export the data", item)
        wait_until_idle(window)
        return read_table(tmp_path / name)

    return trigger_export


def test_export_includes_a_queued_edit_and_reports_the_omitted_rows(window, export_to):
    window.workbench.data_pane.exclude_row(0)
    assert export_to("used.xlsx", "Rows in use…").row_count == 11
    assert "1 row is excluded." in window.banner.label.text()
    assert export_to("all.csv", "All rows…").row_count == 12


def test_export_does_not_replace_the_data_file(window, export_to):
    window.workbench.data_pane.exclude_row(0)
    assert export_to("plain.csv", "Rows in use…").row_count == 12
    assert "would replace" in window.banner.label.text()
