"""Least squares: designs, the shared factorisation, fits, covariances and diagnostics."""
