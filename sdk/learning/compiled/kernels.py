"""The compiled loops that Python calls. Each works on the games that `rows` names, and checks no index."""

from sdk.learning.compiled import estimates, knowledge, rules
from sdk.learning.compiled import state as s
from sdk.learning.compiled.compiling import kernel
from sdk.learning.compiled.state import Array


@kernel
def first_illegal(rows: Array, actions: Array, games: Array) -> int:
    """Find the place of the first action that is not legal in its game, or NONE."""
    for place in range(len(rows)):
        game, is_legal = games[rows[place]], False
        for each in range(game.legal_count):
            is_legal |= game.legal[each] == actions[place]
        if not is_legal:
            return place
    return s.NONE


@kernel
def pick_at_random(rows: Array, actions: Array, games: Array, streams: Array) -> None:
    for place in range(len(rows)):
        game = games[rows[place]]
        actions[place] = game.legal[rules.below(streams[rows[place]], s.whole(game.legal_count))]


@kernel
def advance(
    rows: Array, actions: Array, scores: Array, outcomes: Array, ended: Array, games: Array, seats: Array
) -> None:
    """Play each action. A game that ends gives its result and is dealt anew, as is one that was over."""
    for place in range(len(rows)):
        game = games[rows[place]]
        if not game.is_over:
            rules.play(game, actions[place])
            ended[place] = game.is_over
        if ended[place]:
            for seat in range(game.players):
                scores[place, seat] = rules.score(game, seat)
            for seat in range(game.players):
                lead = 0
                for other in range(game.players):
                    lead += scores[place, seat] > scores[place, other]
                    lead -= scores[place, seat] < scores[place, other]
                outcomes[place, seat] = lead / (game.players - 1)
        if game.is_over:
            rules.deal(game)
        seats[rows[place]] = game.seat


@kernel
def observe(rows: Array, games: Array, known: Array, observations: Array, masks: Array) -> None:
    """Follow the latest step, and write the observations and the masks."""
    for row in rows:
        game, mask = games[row], masks[row]
        for watcher in range(game.players):
            knowledge.follow(known[row, watcher], watcher, game)
        knowledge.write_observation(game, known[row, game.seat], observations[row])
        for action in range(s.ACTION_COUNT):
            mask[action] = False
        for each in range(game.legal_count):
            mask[game.legal[each]] = True


@kernel
def estimate(rows: Array, games: Array, estimated: Array) -> None:
    """Follow the latest step as `champion` would, from each seat."""
    for row in rows:
        for watcher in range(games[row].players):
            estimates.follow(estimated[row, watcher], watcher, games[row])


@kernel
def situate(rows: Array, situations: Array, games: Array, estimated: Array) -> None:
    for place in range(len(rows)):
        game = games[rows[place]]
        estimates.write_situation(game, estimated[rows[place], game.seat], situations[place])
