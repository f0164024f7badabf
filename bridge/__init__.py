"""Runs the engine from QGIS: its environment, its process, and layers going in and out."""
