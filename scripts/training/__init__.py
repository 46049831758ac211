"""What scripts/train-champion is made of. None of it is installed."""
