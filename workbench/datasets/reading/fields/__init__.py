"""Stage 2: from records to fields that have roles, by their names and their values."""
