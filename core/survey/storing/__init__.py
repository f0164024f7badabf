"""Writes what a survey found: its records, their pictures and its cameras."""
