"""Reports in every format. Each is laid out once, as blocks, and then rendered."""

FORMATS = ("table", "json", "md", "html", "csv", "latex")
