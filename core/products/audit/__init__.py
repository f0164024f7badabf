"""Compares an inventory with independent ground truth."""
