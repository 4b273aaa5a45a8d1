"""Marginal likelihoods, Bayes factors and posterior model probabilities."""
