"""Games on this machine, with no arena: who plays, in which process, and how the results add up."""
