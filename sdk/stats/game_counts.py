"""Counts what each seat did in one game: its points by card, the cards that it moved, and its dice."""

from collections import Counter
from collections.abc import Sequence

from engine import Card, Rules, Source, score
from engine.cards import STASHABLE
from sdk.protocol.wire import WireEvent
from sdk.referee.replay import Replay

Measure = tuple[str, Card | None]
"""What is counted, as in `("played", Card.FEESH)` or `("busts", None)`."""

SCORING_CARDS = tuple(card for card in Card if card in STASHABLE)
MEASURES: tuple[Measure, ...] = (
    *(("points", card) for card in SCORING_CARDS),
    *(("drawn", card) for card in Card),
    *(("played", card) for card in Card),
    *(("stashed", card) for card in SCORING_CARDS),
    *((name, None) for name in ("turns", "tokens_kept", "busts", "steals", "blocks")),
)


def count_seats(replay: Replay) -> list[Counter[Measure]]:
    """Count each of the MEASURES, by seat. The deal is no draw, and a blocked steal is no steal."""
    counts: list[Counter[Measure]] = [Counter() for _ in replay.players]
    held, was_bust = 0, False
    for event in replay.events[len(counts) :]:
        if event.seat is None:
            continue
        own = counts[event.seat]
        match event.type:
            case "turn":
                own["turns", None] += 1
                held = 0
            case "roll":
                was_bust = bool(event.bust)
                held += not was_bust
                own["tokens_kept", None] += not was_bust
            case "bust":
                own["busts", None] += 1
                own["tokens_kept", None] -= held
            case "draw" | "reveal":
                own.update(("drawn", card) for card in event.cards or (event.card,))
            case "stash":
                own.update(("stashed", card) for card in event.cards or ())
            case "steal":
                own["steals", None] += 1
            case "play":
                own["played", event.card] += 1
                own["blocks", None] += event.card in (Card.DOGGO, Card.KITTEH)
                if event.card is Card.BLAMMO and not was_bust:  # The ignored roll's token goes back.
                    held -= 1
                    own["tokens_kept", None] -= 1
    stashes = final_stashes(replay.events, len(counts))
    for card, points in points_by_card(stashes, Rules.from_dict(replay.rules)).items():
        for own, earned in zip(counts, points, strict=True):
            own["points", card] = earned
    return counts


def final_stashes(events: Sequence[WireEvent], players: int) -> list[Counter[Card]]:
    stashes: list[Counter[Card]] = [Counter() for _ in range(players)]
    for event in events:
        if event.type == "stash" and event.seat is not None:
            stashes[event.seat].update(event.cards or ())
        elif event.source in (Source.FACE_DOWN, Source.FACE_UP) and event.card and event.target is not None:
            stashes[event.target][event.card] -= 1
    return stashes


def points_by_card(stashes: Sequence[Counter[Card]], rules: Rules) -> dict[Card, tuple[int, ...]]:
    """Give the points that each card brings, by seat."""
    return {card: score([{card: stash[card]} for stash in stashes], rules) for card in SCORING_CARDS}
