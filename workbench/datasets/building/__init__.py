"""Building a robustness dataset from a folder of documents."""
