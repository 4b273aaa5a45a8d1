"""Model formulas to design matrices."""
