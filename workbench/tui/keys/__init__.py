"""Key bindings, and the ways to reach an action."""
