"""The kinds of work that send requests: runs, judging, trials and writing questions."""
