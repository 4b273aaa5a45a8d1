"""Regression with dependent errors: a random intercept or AR(1), fitted by maximum likelihood or integrated out."""
