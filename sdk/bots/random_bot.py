"""The house bot `random`."""

from hashlib import blake2b

from engine import Action
from sdk.authoring.decision import Decision
from sdk.bots.self_play import also_takes_a_game


@also_takes_a_game
def random(decision: Decision) -> Action:
    """Picks any legal action, each as likely as the next."""
    state = decision.state
    # Chance comes from the request, so that a tournament's seed fixes its games.
    facts = (decision.seat, decision.number, state.turn, state.deck, state.last_roll, *state.tokens)
    cards = [f"{card}{count}" for pile in (state.hand, state.discard) for card, count in sorted(pile.items())]
    digest = blake2b(" ".join((*map(str, facts), *cards)).encode(), digest_size=8).digest()
    return decision.legal_actions[int.from_bytes(digest) % len(decision.legal_actions)]
