"""Files in and out: datasets, prompts, results and labels."""
