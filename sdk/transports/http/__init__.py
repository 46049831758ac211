"""The transport for a bot behind a URL."""
