"""Detections and scores from a made-up world's own truth, for the tests and the benchmarks."""
