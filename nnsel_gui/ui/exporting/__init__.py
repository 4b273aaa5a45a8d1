"""Saving results from the window."""
