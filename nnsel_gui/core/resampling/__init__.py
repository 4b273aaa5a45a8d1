"""Model comparison by resampling the rows: subsampling, cross-validation and the bootstrap."""
