"""Playing games: the heat, its claims, which game is next, and one game."""
