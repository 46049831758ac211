"""Turn a replay into frames for the browser to draw, so that the browser needs to know no rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from engine import Event, Game, Kind, Rules
from sdk.protocol.wire import fault_label
from sdk.referee.game import Move, with_forfeits
from sdk.referee.replay import Replay
from sdk.viewer.names import short_names
from sdk.viewer.narration import describe, listed
from sdk.viewer.table import VisibleTable

Frame = dict[str, Any]

DEAL_TEXT = "The cards are dealt."

_SILENT_ACTIONS = ("pass", "end_turn")
_DECLINES = {
    Kind.YUM_YUM: "keeps a Yum Yum, and lets the stop stand",
    Kind.BLOCK: "could block the steal, but lets it through",
    Kind.MASK: "could match the mask's card, but keeps it",
    Kind.RESOLVE: "ends the turn",
}


class _Moment(NamedTuple):
    """An event, with the move that led straight to it if there was one, or a move that left no event."""

    event: Event | None
    move: Move | None = None
    kind: Kind | None = None


def viewer_data(replay: Replay) -> dict[str, Any]:
    """Build the data that viewer.js draws: a view that shows everything, and then one for each seat.

    A frame has `text`, `type`, `seat`, the `changes` to the table since the frame before, and where they
    apply `transfers` and a `decision`. Most frames look alike from every seat, so each is stored once, in
    `frames`. A view lists its own by index, beside their `moments`: their places in the first view.
    `moves` has the moment of each of the replay's actions.
    """
    names = short_names(seat_names(replay))
    rules = Rules.from_dict(replay.rules)
    game = Game(len(names), replay.seed, rules)
    moments = list(_play_through(game, replay.actions))
    frames: list[Frame] = []
    places: dict[str, int] = {}
    views = []
    for viewpoint in (None, *range(len(names))):
        view: dict[str, list[int]] = {"frames": [], "moments": []}
        for moment, frame in _FrameBuilder(replay, names, rules, viewpoint).build(game, moments):
            place = places.setdefault(repr(frame), len(frames))
            if place == len(frames):
                frames.append(frame)
            view["frames"].append(place)
            view["moments"].append(moment)
        views.append(view)
    moves = [number for number, moment in enumerate(moments, start=1) if moment.move]
    return {"names": names, "frames": frames, "views": views, "moves": moves, "played": _was_played(replay)}


def event_frame(table: VisibleTable, event: Event, names: Sequence[str], you: int | None = None) -> Frame:
    """Have the table follow an event, and make the frame that shows it."""
    transfers = table.follow(event)
    frame: Frame = {"text": describe(event, names, you), "type": event.type, "seat": event.seat}
    frame["changes"] = table.take_changes()
    if transfers:
        frame["transfers"] = transfers
    return frame


def seat_names(replay: Replay) -> list[str]:
    """Name each seat by its bot. Where one bot has several seats, add its version, or else the seat."""
    bots = [player.bot.encode(errors="replace").decode() for player in replay.players]
    versions = [f"{bot} v{player.version}" for bot, player in zip(bots, replay.players, strict=True)]
    return [
        bot if bots.count(bot) == 1 else version if versions.count(version) == 1 else f"{bot} #{seat}"
        for seat, (bot, version) in enumerate(zip(bots, versions, strict=True))
    ]


def _was_played(replay: Replay) -> bool:
    """Tell whether any bot was asked to move. If too many were withdrawn, the moves are all defaults."""
    return not replay.result.forfeits or any(move.asked for move in replay.actions)


def _play_through(game: Game, moves: Sequence[Move]) -> Iterator[_Moment]:
    """Apply the moves, and yield every moment after the deal, which has one event for each seat."""
    yield from map(_Moment, game.events[game.players :])
    for move in moves:
        told, kind = len(game.events), game.kind
        game.apply(move.action)
        events = iter(game.events[told:])
        yield _Moment(None if move.action in _SILENT_ACTIONS else next(events), move, kind)
        yield from map(_Moment, events)


class _FrameBuilder:
    """Builds the frames of a game from one viewpoint: a seat, or None to show everything.

    A seat is shown no one else's moves. Even that a move was asked for would tell of a card in their hand.
    """

    def __init__(self, replay: Replay, names: list[str], rules: Rules, viewpoint: int | None) -> None:
        self._names = names
        self._viewpoint = viewpoint
        self._table = VisibleTable(len(names), rules, viewpoint)
        self._faults: Counter[int] = Counter()
        self._played = _was_played(replay)
        self._forfeits = replay.result.forfeits
        self._last_asked = {move.seat: move for move in replay.actions if move.asked}

    def build(self, game: Game, moments: list[_Moment]) -> Iterator[tuple[int, Frame]]:
        """Yield each frame with the number of its moment. `game` is the finished game."""
        if not self._played:
            yield 0, self._unplayed()
            return
        yield 0, self._deal(game.events[: game.players])
        for number, (event, move, kind) in enumerate(moments, start=1):
            if move and not self._knows_of(move.seat):
                move = None
            if event:
                if event.scores:
                    self._show_stashes(game)
                frame = self._event(event)
            elif move and kind:
                text = f"{self._names[move.seat]} {_DECLINES[kind]}."
                frame = {"text": text, "type": move.action, "seat": move.seat, "changes": {}}
            else:
                continue
            if move:
                self._add_decision(frame, move)
            yield number, frame

    def _knows_of(self, seat: int) -> bool:
        return self._viewpoint in (None, seat)

    def _seen(self, event: Event) -> Event:
        return event if self._viewpoint is None else event.seen_by(self._viewpoint)

    def _show_stashes(self, game: Game) -> None:
        """Show every seat's face-down cards, as at the final scoring."""
        for seat in range(game.players):
            self._table.show_face_down(seat, game.view(seat, since=len(game.events)).face_down)

    def _unplayed(self) -> Frame:
        withdrawn = [self._names[seat] for seat in self._forfeits]
        verb = "was" if len(withdrawn) == 1 else "were"
        text = f"No game was played: {listed(withdrawn)} {verb} withdrawn."
        changes = self._table.take_changes() | self._result((0,) * len(self._names))
        changes |= {"scores": None, "ranks": None} | {f"status{seat}": "Withdrawn" for seat in self._forfeits}
        return {"text": text, "type": "end", "seat": None, "changes": changes}

    def _deal(self, events: list[Event]) -> Frame:
        for event in events:
            self._table.follow(self._seen(event))
        changes = self._table.take_changes()
        for seat in range(len(self._names)):
            if self._knows_of(seat) and seat in self._forfeits and seat not in self._last_asked:
                changes[f"status{seat}"] = "Withdrawn"
        return {"text": DEAL_TEXT, "type": "deal", "seat": None, "changes": changes}

    def _event(self, event: Event) -> Frame:
        frame = event_frame(self._table, self._seen(event), self._names)
        if event.scores:
            frame["changes"] |= self._result(event.scores)
        return frame

    def _add_decision(self, frame: Frame, move: Move) -> None:
        decision: dict[str, Any] = {"ms": move.ms if move.asked else None}
        if move.note:
            decision["note"] = move.note
        if move.fault:
            self._faults[move.seat] += 1
            faults = self._faults[move.seat]
            forfeits = move.seat in self._forfeits and move is self._last_asked.get(move.seat)
            cost = ", and the game is forfeited" if forfeits else ""
            label = fault_label(move.fault).replace("_", " ").capitalize()
            decision["fault"] = f"{label}: the default was played{cost}."
            tally = f"{faults} fault{'s' if faults > 1 else ''}"
            frame["changes"][f"status{move.seat}"] = "Forfeited" if forfeits else tally
        frame["decision"] = decision

    def _result(self, scores: tuple[int, ...]) -> dict[str, Any]:
        result = with_forfeits(scores, self._forfeits)
        playing = [seat for seat in range(len(scores)) if seat not in result.forfeits]
        winners = [self._names[seat] for seat in playing if result.ranks[seat] == 1]
        if not winners:
            verdict = "Everyone forfeited"
        elif len(winners) > 1:
            verdict = f"{listed(winners)} share the win"
        else:
            verdict = f"{winners[0]} wins{' by forfeit' if len(playing) == 1 else ''}"
        ranks = result.ranks if winners else None
        changes = {"scores": scores, "ranks": ranks, "winners": winners, "verdict": verdict}
        return changes | {f"status{seat}": "Forfeited" for seat in result.forfeits}
