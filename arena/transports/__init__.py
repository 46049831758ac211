"""How the arena reaches registered bots. It builds on `sdk.transports`, and adds the arena's policy."""
