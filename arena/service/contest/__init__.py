"""Runs the arena's one contest, from the roster to the gradebook."""
