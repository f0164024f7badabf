"""The dock in which assets are looked at, confirmed and corrected."""
