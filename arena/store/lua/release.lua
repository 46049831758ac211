-- Puts one of a heat's games back, unplayed.
refuse_if_held()
put_back(ARGV[1], ARGV[2])
