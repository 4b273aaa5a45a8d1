"""The saved document, running it, and its results as tables and figures."""
