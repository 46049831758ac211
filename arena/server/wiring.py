"""Puts together what one API process serves."""

from aiohttp import web

from arena.server.app import create_app
from arena.server.gateway import create_gateway
from arena.service.context import Arena


def create_server_app(arena: Arena) -> web.Application:
    return create_gateway(create_app(arena), serve_socket=None)  # The handler of WebSockets goes here.
