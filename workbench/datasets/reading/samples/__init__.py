"""Stage 3: from fields to samples."""
