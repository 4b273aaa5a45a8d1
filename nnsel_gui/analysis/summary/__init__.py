"""The Summary tab."""

from nnsel_gui.analysis.summary.result import SUMMARY

ANALYSES = (SUMMARY,)
