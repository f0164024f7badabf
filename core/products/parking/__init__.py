"""Evidence of parking rules beside the road, from signs, meters and kerb paint."""
