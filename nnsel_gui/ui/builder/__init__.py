"""The model builder: a grid of terms by models, synchronised with the models' formulas."""
