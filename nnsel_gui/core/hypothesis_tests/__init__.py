"""Tests of one model against another, with simulated p-values and a joint verdict."""
