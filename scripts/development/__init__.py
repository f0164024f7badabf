"""What the commands of `dev.py` set up and run. Standard library only."""
