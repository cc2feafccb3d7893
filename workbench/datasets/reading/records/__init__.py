"""Stage 1: from the bytes of a file in any format to records."""
