"""Decides the structure of a sample's rows. No other module infers anything from their order."""

from nnsel_gui.analysis.structure.decision import decide_structure
from nnsel_gui.analysis.structure.result import Adjustment, Source, Structure, StructureSummary

__all__ = ["Adjustment", "Source", "Structure", "StructureSummary", "decide_structure"]
