"""What a sign says and what state an asset is in. Runs once per asset, on its stored pictures."""
