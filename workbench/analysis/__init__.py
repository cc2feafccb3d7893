"""Figures from rows: metrics, intervals, paired tests and baselines."""
