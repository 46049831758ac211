"""The house bot `champion`."""

from sdk.authoring.bot import Reply
from sdk.authoring.decision import Decision
from sdk.bots.judge import judge
from sdk.bots.self_play import also_takes_a_game


@also_takes_a_game
def champion(decision: Decision) -> Reply:
    """Values every action with a neural network that learned the game by playing against itself."""
    best, *others = judge(decision).values
    note = f"{best.win_chance:.0%} to win"
    if others:
        note += f", against {others[0].win_chance:.0%} after {others[0].action}"
    return Reply(best.action, note=f"{note}.")
