"""Matches on this machine, with no arena: who plays, in which process, and how it adds up."""
