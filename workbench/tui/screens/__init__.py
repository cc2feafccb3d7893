"""The four screens: Bench, Label, A/B and Runs."""
