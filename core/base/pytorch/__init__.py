"""What needs PyTorch, which mapping with the shipped models does without."""
