"""Turning a run's options into requests, and estimating their cost. Nothing is sent here."""
