import time

import pytest

from arena.core import clock
from arena.core.check_attempts import next_to_check
from arena.core.model import CheckedRecord


@pytest.mark.parametrize("machine_error_s", [-86_400, 86_400])
def test_a_worker_with_a_wrong_clock_pauses_between_attempts_as_any_other_does(monkeypatch, machine_error_s):
    now = time.time() - machine_error_s
    monkeypatch.setattr(clock, "now", lambda: now)
    tried = [CheckedRecord(id=str(ago), arrived_at=0, attempts=3, attempted_at=now - ago) for ago in (7, 9)]
    assert [record.id for record in next_to_check(tried, owner_of=lambda record: int(record.id))] == ["9"]
