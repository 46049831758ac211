"""The referee, for local games and the arena alike: it asks players, judges faults and makes the replay."""
