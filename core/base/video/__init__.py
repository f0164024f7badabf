"""Pictures from videos and photos."""
