"""The screens: Bench, Label, A/B, Runs and Board."""
