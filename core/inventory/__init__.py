"""The inventory GeoPackage: writing, evidence pictures, styles and updates."""
