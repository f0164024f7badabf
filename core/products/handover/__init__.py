"""Getting an inventory into other people's hands and systems."""
