"""Running a whole arena on one machine: a Redis of its own, and the processes around it."""
