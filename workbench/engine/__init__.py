"""Planning requests, pacing and retrying them, and committing the responses."""
