"""Shortening the arena's leases, heartbeats and other waits, which are constants and no settings."""

SHORT_LEASES = {"LEASE_S": 3.0, "_RENEW_EVERY_S": 0.3}
SHORT_HEARTBEATS = {"HEARTBEAT_S": 2.0, "UPKEEP_LOCK_S": 1.5, "BEAT_S": 0.25}
QUICK_LADDER = {"PLAN_EVERY_S": 0.25, "REFIT_EVERY_S": 0.5}

IMPORT_THE_ARENA = """
import importlib, pkgutil, sys, arena.server.gunicorn_app, workers

for found in pkgutil.walk_packages(workers.__path__, "workers."):  # RQ imports a job's code only to run it.
    if not found.name.endswith("__main__") and ".inside" not in found.name:
        importlib.import_module(found.name)
"""
_SHORTEN = """
ours = [module for name, module in sys.modules.items() if name.split(".")[0] in ("arena", "sdk", "workers")]
for name, value in {!r}.items():
    holders = [module for module in ours if name in vars(module)]
    assert holders, f"There is no constant named {{name}}."
    for module in holders:
        setattr(module, name, value)
"""


def shortened(**constants):
    """Python for a worker or an API to run first. It sets each constant in every module that has its name."""
    return IMPORT_THE_ARENA + _SHORTEN.format(constants)
