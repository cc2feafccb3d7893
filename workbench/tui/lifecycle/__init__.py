"""Running actions in the background, and closing screens safely."""
