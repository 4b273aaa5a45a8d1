"""The results pane: runs analyses and draws their pages."""
