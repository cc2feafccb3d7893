"""From a run's options to its requests, and an estimate of them. Nothing is sent here."""
