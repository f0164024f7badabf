"""The inventory's one owner: its file, history, migrations and styles."""
