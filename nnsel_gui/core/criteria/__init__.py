"""Model-selection criteria, and the scores that they share with marginal likelihoods."""
