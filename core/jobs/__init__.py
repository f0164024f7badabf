"""What the engine can be asked to do. A job takes an algorithm's parameters by their names."""
