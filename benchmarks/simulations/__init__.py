"""Bots of known strength, to measure the ratings, the ladder and the sequential test against the truth."""
