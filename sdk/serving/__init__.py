"""Serving a bot over HTTP."""
