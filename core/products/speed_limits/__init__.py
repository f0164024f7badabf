"""The signed speed limit of each stretch that was driven."""
