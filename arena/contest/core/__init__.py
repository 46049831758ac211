"""The contest's records and its pure rules."""
