"""The client's public types and `panda tournament` name each of the options that the arena declares."""

from sdk.cli.tournament import tournament
from sdk.client import api
from sdk.protocol.tournament_options import TournamentOptions

OPTIONS = set(TournamentOptions.__struct_fields__)


def test_no_option_is_missing_from_the_client_or_the_command():
    assert api.TournamentSettings.__annotations__.keys() == OPTIONS | {"name"}
    assert {parameter.name for parameter in tournament.params} >= OPTIONS
