"""What the screens share: the user's choices, the loaded data, and the threads that run and write."""
