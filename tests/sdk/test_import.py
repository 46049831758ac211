import subprocess
import sys
from importlib import import_module

import pytest

import sdk

HEAVY = {"aiohttp", "asyncio", "click", "flask", "numba", "numpy", "redis", "requests", "rich"}
PUBLIC = {
    "engine": """
        Action Card CardRule Event Game IllegalAction Kind Mask Phase PlayerView Result Rules RulesError
        Source Steal Token View score""",
    "sdk": """
        Action ArenaClient ArenaError Bot Card Decision Event Game GameOver Kind Phase Reply Rules Token View
        decision_text play_match rules_text wsgi_app""",
    "sdk.bots": "action_values cautious champion counting position_values random search",
    "sdk.client": """
        Account Analysis ArenaClient ArenaError Check FaultRecord Freeze GameRecord Key Leader Me
        RegisteredBot Replay Review SandboxInfo Standing Standings Storage Tournament Upload Version""",
    "sdk.learning": "ACTIONS Batch Example action_mask decisions env gym_env observation vector_env",
}
"""Each of these must be kept for ever."""


@pytest.mark.process
def test_a_bot_served_by_wsgi_loads_no_heavy_library():
    code = "import sys, sdk; sdk.wsgi_app(print); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "sdk.serving.wsgi" in loaded
    assert not loaded & HEAVY


@pytest.mark.parametrize("package", PUBLIC)
def test_the_public_names_change_only_on_purpose(package):
    module = import_module(package)
    assert sorted(module.__all__) == PUBLIC[package].split()
    assert [name for name in module.__all__ if not hasattr(module, name)] == []


def test_names_that_are_imported_at_first_use_behave_as_the_others():
    assert all(getattr(sdk, name).__name__ == name for name in sdk.__all__)
    assert not hasattr(sdk, "no_such_name")
    assert set(sdk.__all__) <= set(dir(sdk))
