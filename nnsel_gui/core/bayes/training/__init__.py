"""Bayes factors that use a training sample to make an improper prior proper."""
