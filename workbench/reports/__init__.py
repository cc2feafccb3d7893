"""Reports in every format. Each is laid out once, as blocks, and then rendered."""

FIGURE_FORMATS = ("svg", "png", "pdf")
FORMATS = ("table", "json", "md", "html", "csv", "latex", *FIGURE_FORMATS)
