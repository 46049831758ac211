"""From the results of games to standings and ratings."""
