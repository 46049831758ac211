"""The arena's one contest, from the roster to the gradebook. It has the same layers as the arena."""
