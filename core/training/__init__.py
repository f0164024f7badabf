"""Datasets, synthesis, training and evaluation of the models, and the sample drive's renderer."""
