"""The arena's records, settings and pure rules. Nothing here reads Redis or knows of HTTP."""
