"""Sending requests: reuse, pacing, retries, the budget, and committing each response."""
