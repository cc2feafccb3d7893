"""The command palette. It has its own module because Textual's palette is slow to import."""

from textual.command import CommandPalette

from workbench.tui.lifecycle.closing import ClosesOnce


class Palette(ClosesOnce, CommandPalette):
    pass
