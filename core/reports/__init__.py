"""The HTML reports. Each is one self-contained page."""
