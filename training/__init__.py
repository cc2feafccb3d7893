"""Scripts that fit the small models used in scoring. See README.md in this folder."""
