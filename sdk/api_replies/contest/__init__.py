"""The replies of the contest's routes."""
