"""The screens: Bench, Label, A/B, Runs, Board and Grid."""
