"""Exports pages as reports, text, images, clipboard data and scripts."""
