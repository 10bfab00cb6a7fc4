"""Files: a module for each format."""
