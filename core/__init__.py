"""The engine. It imports neither qgis nor Qt and runs in a process of its own."""
