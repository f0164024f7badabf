"""Datasets, training and evaluation of the recognition models."""
