"""The bot protocol: what goes over the wire, and how it is read and signed."""
