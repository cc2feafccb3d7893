"""The state that the screens share: the user's choices, the loaded data, and the background threads."""
