"""An arena's REST API from Python, and the types of its results."""

from sdk.client.api import ArenaClient
from sdk.client.connection import ArenaError
from sdk.client.results import (
    Account,
    Analysis,
    Check,
    FaultRecord,
    Freeze,
    GameRecord,
    Key,
    Leader,
    Me,
    RegisteredBot,
    SandboxInfo,
    Standing,
    Standings,
    Tournament,
    Upload,
    Version,
)
from sdk.referee.replay import Replay

__all__ = [
    "Account",
    "Analysis",
    "ArenaClient",
    "ArenaError",
    "Check",
    "FaultRecord",
    "Freeze",
    "GameRecord",
    "Key",
    "Leader",
    "Me",
    "RegisteredBot",
    "Replay",
    "SandboxInfo",
    "Standing",
    "Standings",
    "Tournament",
    "Upload",
    "Version",
]
