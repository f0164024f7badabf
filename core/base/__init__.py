"""Geometry, tables, pictures and batches: the tools that the rest of the engine shares."""
