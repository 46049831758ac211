"""Make the frames of a game that is still being played, for the person in one of its seats."""

from collections import Counter
from collections.abc import Mapping, Sequence

from engine import Card, View
from sdk.viewer.frames import DEAL_TEXT, Frame, event_frame
from sdk.viewer.narration import CARD_NAMES, listed
from sdk.viewer.table import VisibleTable


def seat_frames(
    view: View, names: Sequence[str], face_down: Sequence[Mapping[Card, int]] = ()
) -> list[Frame]:
    """Make a frame for the deal, and one for each later event, in the form that viewer.js draws.

    They come from the seat's view alone, so they can't tell more than it knows. Once the game is over,
    `face_down` gives each seat's face-down stash, which is shown for the scoring.
    """
    players = len(view.players)
    table = VisibleTable(players, view.rules, view.seat)
    for event in view.events[:players]:
        table.follow(event)
    frames: list[Frame] = [{"text": DEAL_TEXT, "type": "deal", "seat": None, "changes": table.take_changes()}]
    for event in view.events[players:]:
        for seat, cards in enumerate(face_down if event.ranks else ()):
            table.show_face_down(seat, cards)
        frames.append(event_frame(table, event, names, you=view.seat))
        if event.ranks:
            frames[-1]["changes"] |= {"scores": event.scores, "ranks": event.ranks}
            frames[-1]["changes"] |= _verdict(event.ranks, names, view.seat)
            frames[-1]["ties"] = _ties(view, event.ranks, names, face_down)
    return frames


def latest_frame(view: View) -> int:
    """Give the index, among a view's frames, of the last."""
    return len(view.events) - len(view.players)


def _verdict(ranks: Sequence[int], names: Sequence[str], you: int) -> dict[str, object]:
    winners = ["You" if seat == you else names[seat] for seat, rank in enumerate(ranks) if rank == 1]
    verb = "share the win" if len(winners) > 1 else "win!" if ranks[you] == 1 else "wins"
    return {"winners": winners, "verdict": f"{listed(winners)} {verb}"}


def _ties(
    view: View, ranks: Sequence[int], names: Sequence[str], face_down: Sequence[Mapping[Card, int]]
) -> list[str]:
    """Explain each tie that changed the final score, and a shared win."""
    stashes = [
        Counter(down) + Counter(player.face_up) for down, player in zip(face_down, view.players, strict=False)
    ]
    said = []
    for card, rule in view.rules.deck.items():
        counts = [stash[card] for stash in stashes]
        for count, points in zip(sorted(set(counts) - {0}, reverse=True), rule.points, strict=False):
            tied = [names[seat] for seat, held in enumerate(counts) if held == count]
            if len(tied) > 1 and points:
                scored = f"so each scores {points - 1} and not {points}"
                said.append(f"{listed(tied)} tie with {count} {CARD_NAMES[card]}, {scored}.")
    return said + ["Equal scores share the win: there is no tie-break."] * (ranks.count(1) > 1)
