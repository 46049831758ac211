"""The route by which a connected bot opens its WebSocket."""

from arena.api.routes import Routes

routes = Routes("connections", "A connected bot needs no address: it opens a WebSocket to the arena.")
