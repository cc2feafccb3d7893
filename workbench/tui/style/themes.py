"""The workbench's two themes, whose four verdict colours are easy to tell apart. Textual's themes work too."""

from textual.theme import Theme

DARK = Theme(
    "workbench-dark",
    primary="#4f9cf0",
    accent="#45c4c9",
    success="#4fbf73",
    warning="#e8b03f",
    error="#f0606b",
    foreground="#d9dee7",
    background="#14171d",
    surface="#1f242d",
    panel="#262c37",
)
LIGHT = Theme(
    "workbench-light",
    primary="#1f6fd0",
    accent="#0b8a92",
    success="#1f9447",
    warning="#c77f00",
    error="#d3303f",
    foreground="#22272f",
    background="#fbfbfc",
    surface="#eceef2",
    panel="#e0e4ea",
    dark=False,
)
