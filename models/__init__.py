"""The shipped weights, with a card and a training recipe for each."""
