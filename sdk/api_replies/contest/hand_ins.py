"""Replies about hand-ins, and where each team stands."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct

from sdk.api_replies.bots import HOSTINGS
from sdk.api_replies.common import one_of
from sdk.api_replies.uploads import UploadStatus


class Receipt(Struct):
    """A hand-in, and what came of it. It is for the team and for staff."""

    id: str
    number: int
    """Its place among the team's hand-ins, from 1."""
    team: str
    hosting: Annotated[str, one_of(*HOSTINGS)]
    """What was handed in."""
    file_name: str | None
    """The name of the file or the folder, if it is known."""
    status: UploadStatus
    """`error` means that the arena could not check it. It tries again hourly. Tell the staff."""
    message: str | None
    """Why it failed, what it waits for, or the first of its `faults`."""
    faults: int
    """How many it had in the games of a check that it passed. None of those games was forfeited."""
    sha256: str | None
    """Of its files, if it has any."""
    arrived_at: datetime
    """When its last byte reached the arena."""
    counts_for: list[str]
    """The stages in which it is the team's entry, or will be if it passes."""
    late_for: str | None
    """The stage whose deadline it missed, if it was late. It was not if that stage had been played, had
    closed over a day before, and another was open."""
    appeal_in: str | None
    """The stage that staff handed it in to correct, if they did. It counts in no other."""


class TeamStage(Struct):
    stage: str
    deadline: datetime
    """With the team's extension."""
    extended: bool
    """Whether the team's deadline is later than the stage's."""
    played: bool
    """Whether the stage has been played. Only an appeal then changes the entry, whatever the deadline."""
    entry: Receipt | None
    """What plays: the last hand-in that passed and arrived by the deadline, unless an appeal changed it."""
    note: str | None
    """A warning: the entry failed a check under this stage's limits, had faults in it, or awaits it."""


class TeamMember(Struct):
    id: str
    name: str
    other_ids: list[str]
    """What else class lists have known them by, such as an email address."""


class TeamStatus(Struct):
    team: str
    alias: str
    members: list[TeamMember]
    """Empty, except for staff."""
    stages: list[TeamStage]
    last_hand_in: Receipt | None
    """Whether it passed or not."""


class UnusedFiles(Struct):
    """The hand-ins that no stage used or will use, and that still have their files."""

    hand_ins: int
    """How many there are."""
    size: int
    """In bytes, as they were sent. Files that hand-ins share are stored once, so deleting may free less."""
