"""From detections to one placed record per asset."""
