"""Stands in for `sdk.bots` where a tournament hides the house bots."""

raise ImportError("sdk.bots is not available here: this contest wants a bot of your own.", name="sdk.bots")
