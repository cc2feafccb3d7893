"""From a folder of documents to a robustness test."""
