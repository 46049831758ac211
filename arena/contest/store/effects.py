"""What is written together with a stage or a knockout, so that all of it happens or none."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.core.model import StaffLogLine, StoredTournament
from arena.store.database import RedisClient
from arena.store.staff_log import put_log_line
from arena.store.tournaments import NewTournament, put_cancellation


@dataclass(frozen=True)
class Effects:
    log: StaffLogLine | None = None
    starts: Sequence[StoredTournament] = ()
    cancels: Sequence[str] = ()

    def begin_writing(self, pipe: RedisClient) -> None:
        """Call `multi()`, and write these."""
        tournaments = [NewTournament(pipe, tournament) for tournament in self.starts]
        pipe.multi()
        for id in self.cancels:
            put_cancellation(pipe, id)
        for tournament in tournaments:
            tournament.write()
        if self.log:
            put_log_line(pipe, self.log)
