"""Shortening the arena's leases, heartbeats and other waits, which are constants and no settings."""

SHORT_LEASES = {"LEASE_S": 3.0, "_RENEW_EVERY_S": 0.3}
SHORT_HEARTBEATS = {"HEARTBEAT_S": 2.0, "UPKEEP_LOCK_S": 1.5, "BEAT_S": 0.25}

_SHORTEN = """
import sys, workers.command, arena.server.gunicorn_app

ours = [module for name, module in sys.modules.items() if name.split(".")[0] in ("arena", "sdk", "workers")]
for name, value in {!r}.items():
    holders = [module for module in ours if name in vars(module)]
    assert holders, f"There is no constant named {{name}}."
    for module in holders:
        setattr(module, name, value)
"""


def shortened(**constants):
    """Python for a worker or an API to run first. It sets each constant in every module that has its name."""
    return _SHORTEN.format(constants)
