"""Simulates how often each criterion selects each model, on responses drawn from a known true model.

An `Experiment` holds the candidate models and the criteria, and a `GeneratingProcess` defines the responses. A
sampler turns the two into blocks of losses, which `Simulator` and `PowerAnalyser` count.
"""
