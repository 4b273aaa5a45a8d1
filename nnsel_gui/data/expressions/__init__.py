"""The one expression language behind formulas, filters, computed columns and the penalty.

Text is parsed here and evaluated through a fixed list of functions. It never reaches `eval`.
"""
