"""Subprocess of test_gtk_dialogs: opens the project argv[1] and triggers the action argv[2]."""

import sys
from pathlib import Path

from PySide6.QtCore import QTimer

from nnsel_gui.ui.application import create_application
from nnsel_gui.ui.exporting.plot_dialog import PlotExportDialog
from nnsel_gui.ui.main_window import MainWindow
from nnsel_gui.ui.self_test import wait_until_idle
from tests.plots.sample_figures import make_convergence_figure

if __name__ == "__main__":
    application = create_application()
    window = MainWindow()
    window.show()
    window.files.open_file(Path(sys.argv[1]))
    wait_until_idle(window)

    def save_plot():
        window.exporter.open_plot_dialog(make_convergence_figure())
        window.findChild(PlotExportDialog).save_button.click()

    actions = {"report": window.exporter.choose_report_path, "plot": save_plot, "project": window.files.saver.save_as}
    QTimer.singleShot(0, window, actions[sys.argv[2]])
    application.exec()
