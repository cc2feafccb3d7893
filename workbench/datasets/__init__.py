"""Datasets: reading users' files (`reading`), building them from documents (`building`), and loading them."""
