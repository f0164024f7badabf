"""From footage to the inventory of one survey. `pipeline.py` chains the steps."""
