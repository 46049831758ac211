import subprocess
import sys

import sdk

HEAVY = {"aiohttp", "asyncio", "click", "flask", "numpy", "redis", "requests", "rich"}


def test_a_bot_served_by_wsgi_loads_no_heavy_library():
    code = "import sys, sdk; sdk.wsgi_app(print); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "sdk.serving.wsgi" in loaded
    assert not loaded & HEAVY


def test_every_public_name_is_there():
    assert all(getattr(sdk, name).__name__ == name for name in sdk.__all__)
    assert not hasattr(sdk, "no_such_name")
    assert set(sdk.__all__) <= set(dir(sdk))


def test_the_public_names_change_only_on_purpose():
    assert set(sdk.__all__) == {
        *("Bot", "Decision", "GameOver", "Reply", "play_match", "wsgi_app", "ArenaClient", "ArenaError"),
        *("Action", "Card", "Event", "Game", "Kind", "Phase", "Rules", "Token", "View"),
    }
