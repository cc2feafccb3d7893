"""The command palette. It is apart because Textual's takes a moment to import."""

from textual.command import CommandPalette

from workbench.tui.lifecycle.closing import ClosesOnce


class Palette(ClosesOnce, CommandPalette):
    pass
