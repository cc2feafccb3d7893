"""Results, labels and prompts, in and out."""
