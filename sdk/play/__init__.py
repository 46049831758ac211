"""Refereeing a game among bots, here and in an arena alike: the calls, the faults and the replay."""
