"""An arena's REST API from Python, and the types of its results."""

from sdk.api_replies.accounts import Account, Freeze, Key, Me
from sdk.api_replies.bots import Check, FaultRecord, RegisteredBot, Version
from sdk.api_replies.games import Analysis, GameRecord
from sdk.api_replies.reviews import Review
from sdk.api_replies.tournaments import Leader, Standing, Standings, Tournament
from sdk.api_replies.uploads import SandboxInfo, Storage, Upload
from sdk.client.api import ArenaClient
from sdk.client.connection import ArenaError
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
    "Review",
    "SandboxInfo",
    "Standing",
    "Standings",
    "Storage",
    "Tournament",
    "Upload",
    "Version",
]
