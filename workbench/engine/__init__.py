"""Plans requests, paces and retries them, and commits what comes back."""
