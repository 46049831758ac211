"""Gives every process of an arena the same rating policy: whose tournaments are rated, and the ladder."""

import logging
import socket
from contextlib import suppress

from arena.core.rating_policy import FOR_OTHERS, FOR_OWN_MACHINE, RatingPolicy, others_can_reach
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS, explain

log = logging.getLogger(__name__)


def in_force(arena: Arena) -> RatingPolicy:
    """Give this process's own settings, and for those that it lacks, what the API has recorded."""
    default = FOR_OTHERS if arena.settings.public_url else FOR_OWN_MACHINE
    return (arena.store.rating_policies.latest() or default).overridden_by(arena.settings)


def record(arena: Arena, host: str, port: int, is_only_server: bool = False) -> RatingPolicy | None:
    """Record the policy of an API server that starts to listen here. Give it, if others can reach the server.

    One that they can't reach takes back only what was recorded for its own port, since it may run beside one
    that they can.
    """
    policy = _policy_for_others(arena, host)
    try:
        arena.store.rating_policies.record(_server_at(port), policy, is_only_server)
    except REDIS_ERRORS as error:  # An arena whose Redis is full must still start, to be read and mended.
        log.warning("The workers keep the ARENA_RATED and ARENA_LADDER that they had. %s", explain(error))
    return policy


def record_if_lost(arena: Arena, host: str, port: int) -> None:
    """Record a running server's policy again, if others can reach the server and Redis lacks the record.

    Redis may have restarted empty, or have been full when the server started. The workers would then go by
    an arena for its own machine: with no ladder, or with one that rates games between one owner's bots.
    """
    policies, server = arena.store.rating_policies, _server_at(port)
    with suppress(*REDIS_ERRORS):
        if (policy := _policy_for_others(arena, host)) and policies.of(server) != policy:
            policies.record(server, policy, is_only_server=False)


def _policy_for_others(arena: Arena, host: str) -> RatingPolicy | None:
    return FOR_OTHERS.overridden_by(arena.settings) if others_can_reach(host, arena.settings) else None


def _server_at(port: int) -> str:
    return f"{socket.gethostname()}:{port}"
