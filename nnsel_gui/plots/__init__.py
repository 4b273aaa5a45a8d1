"""Renders a `Figure`, both on screen and for export."""
