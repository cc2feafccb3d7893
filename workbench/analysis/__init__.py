"""Figures computed from stored results: metrics, intervals, paired tests and baselines."""
