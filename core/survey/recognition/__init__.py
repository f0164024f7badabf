"""Finding signs and markings in pictures."""
