"""What a worker does beside playing: leases, probes, ending tournaments and the ladder."""
