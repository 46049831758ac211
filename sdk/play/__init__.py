"""Playing games among bots."""
