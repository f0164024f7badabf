"""What is made from an inventory, each with its report."""
