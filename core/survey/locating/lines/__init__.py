"""From the strokes of single frames to whole lines: `along` the drive, and `across` it."""
