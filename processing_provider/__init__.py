"""The Processing algorithms. Each declares its parameters; the engine does the work."""
