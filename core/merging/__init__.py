"""The one merge: adds a survey to an inventory, for Update and for mapping onto it."""
