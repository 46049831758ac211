"""Puts together what one API process serves."""

from aiohttp import web

from arena.server.app import create_app
from arena.server.gateway import create_gateway
from arena.server.socket_hub import relay_bot_sockets, serve_bot_socket
from arena.service.context import Arena


def create_server_app(arena: Arena) -> web.Application:
    app = create_gateway(create_app(arena), serve_bot_socket)
    relay_bot_sockets(app, arena)
    return app
