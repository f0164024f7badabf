"""People's decisions about records: making, logging and undoing them, and what to look at next."""
