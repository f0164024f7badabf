"""Drawn signs, markings and scenes, for training data and rendered drives."""
