"""What `panda` tells a student about their hand-ins, on a real arena."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from click.testing import CliRunner

from sdk.cli import main
from tests.arena.people.rosters import groups
from tests.arena_in_parts import ArenaInParts
from tests.uploads import FIRST
from tests.workers.sandbox.inside import real_sandbox


def test_a_student_is_told_what_is_practice_and_what_was_late(commands):
    real_sandbox()
    admin = ArenaInParts(commands).admin()
    [person] = admin.call("POST", "/contest/roster", data=groups(one=""))["people"]
    admin.post("/contest/stages", name="final", deadline=(datetime.now(UTC) - timedelta(hours=1)).isoformat())
    Path("first.py").write_text(FIRST)
    Path("broken.py").write_text("import no_such_package\n")

    def panda(*args, status=0):
        environment = {"ARENA_URL": admin.url, "ARENA_KEY": person["key"]}
        result = CliRunner().invoke(main, args, env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    told = panda("submit", "rocky", "first.py")
    assert "This is practice" in told and "receipt" not in told
    told = panda("hand-in", "first.py")
    assert "It was late for final" in told and "file     first.py" in told
    told = panda("hand-in", "broken.py", status=1)
    assert "It was late for final" in told and "\n    import no_such_package" in told
    assert re.search(r"1 +first\.py .*\(late for final\) +passed", panda("contest", "status"))
