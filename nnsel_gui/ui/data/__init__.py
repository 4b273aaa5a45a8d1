"""The data pane, and the window with the grid, filters and scatter matrix."""
