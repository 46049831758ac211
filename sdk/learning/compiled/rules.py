"""The rules, as engine/turns.py, effects.py and scoring.py have them, on one game's record."""

from collections.abc import Sequence

import numpy as np

from engine import Card, Token
from engine.rules import BONUS_TURN_TOKENS, HAND_SIZES
from sdk.learning.compiled import legal
from sdk.learning.compiled import state as s
from sdk.learning.compiled.compiling import compiled
from sdk.learning.compiled.state import Array, Record
from sdk.learning.encoding import ACTIONS

_PLACES: dict[object, int] = {piece: place for kind in (Card, Token) for place, piece in enumerate(kind)}


def _column(pieces: Sequence[object]) -> Array:
    return np.array([_PLACES.get(piece, s.NONE) for piece in pieces])


# The facts of each action, by its number.
_CARD = _column([action.card for action in ACTIONS])
_TOKEN = _column([action.token for action in ACTIONS])
_TAKE = _column([action.take for action in ACTIONS])
_STASH = np.array([_column([*action.stash, None, None][:2]) for action in ACTIONS])
_TARGET = np.array([action.target or 0 for action in ACTIONS])
_IS_SKIP = np.array([action.type == "skip" for action in ACTIONS])


@compiled
def deal(game: Record) -> None:
    """Begin a new game. It waits at a choice, since the first roll can't be a bust."""
    game.is_over, game.deck_size, game.event_count = False, 0, 0
    _note(game, s.DEALT, 0, 0)
    for card in range(s.CARDS):
        game.deck[card], game.discard[card] = game.all_cards[card], 0
        game.deck_size += game.all_cards[card]
    for seat in range(game.players):
        for source in range(len(game.piles)):
            game.sizes[source, seat] = 0
            for card in range(s.CARDS):
                game.piles[source, seat, card] = 0
        _draw(game, seat, HAND_SIZES[seat])
    _start_turn(game, 0, False)
    legal.list_legal(game)


@compiled
def play(game: Record, action: int) -> None:
    """Play a legal action, and play on to the next real choice or to the end."""
    game.event_count = 0
    while True:
        _apply(game, action)
        if game.is_over:
            return
        legal.list_legal(game)
        if game.legal_count > 1:
            return
        action = s.whole(game.legal[0])


@compiled
def score(game: Record, seat: int) -> int:
    down, up = game.piles[s.FACE_DOWN], game.piles[s.FACE_UP]
    points: int = down[seat, s.BLAMMO] + up[seat, s.BLAMMO]
    for card in range(s.RANKED_CARDS):
        own, higher_counts, place, is_tied = down[seat, card] + up[seat, card], 0, 0, False
        for other in range(game.players):
            theirs = down[other, card] + up[other, card]
            is_tied |= other != seat and theirs == own
            if theirs > own and not higher_counts >> theirs & 1:
                higher_counts |= 1 << theirs
                place += 1
        if own and place < 3:
            points += max(game.prizes[card, place] - is_tied, 0)
    return points


@compiled
def _apply(game: Record, action: int) -> None:
    if action == legal.ROLL:
        _roll(game)
    elif action == legal.STOP:
        _note(game, s.STOPPED_ROLLING, game.seat, 0)
        _offer_yum_yum(game)
    elif action == legal.END_TURN or action == legal.BUST:
        if action == legal.BUST:
            _note(game, s.WENT_BUST, game.seat, 0)
            _draw(game, game.seat, 1)
        if not game.deck_size:
            game.is_over = True
        else:
            _start_turn(
                game, game.active if game.bonus_earned else _left_of(game, game.active), game.bonus_earned
            )
    elif _CARD[action] != s.NONE:
        _play_card(game, action)
    elif _TOKEN[action] != s.NONE:
        game.held[_TOKEN[action]] -= 1
        game.tokens_held -= 1
        if not _IS_SKIP[action]:
            _resolve_token(game, action)
    elif game.kind == s.ASK_MASK:
        if action == legal.MATCH:
            _add(game, s.HAND, game.seat, game.card_at_stake, -1)
            _add(game, s.FACE_UP, game.seat, game.card_at_stake, 1)
            _note(game, s.MATCHED, game.seat, game.card_at_stake)
            game.matched += 1
        _offer_match(game)
    elif game.kind == s.ASK_BLOCK:
        _complete_steal(game)
    else:
        _offer_yum_yum(game)


# Chance


@compiled
def below(stream: Record, limit: int) -> int:
    """Draw a whole number from 0 up to the limit, by SplitMix64. `stream.random` is its state."""
    stream.random += np.uint64(0x9E3779B97F4A7C15)
    bits = stream.random
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return s.whole(bits >> np.uint64(32)) * limit >> 32


@compiled
def _given(game: Record) -> int:
    game.given_count -= 1
    return s.whole(game.given[game.given_count])


@compiled
def _pick(game: Record, pile: Array, size: int) -> int:
    if game.given_count:
        return _given(game)
    place, card = below(game, size), 0
    for each in range(s.CARDS - 1):
        place -= pile[each]
        card += place >= 0
    return card


# Moving cards, and asking


@compiled
def _note(game: Record, type: int, seat: int, detail: int) -> None:
    event = game.events[game.event_count]
    event[0], event[1], event[2] = type, seat, detail
    game.event_count += 1


@compiled
def _add(game: Record, source: int, seat: int, card: int, count: int) -> None:
    game.piles[source, seat, card] += count
    game.sizes[source, seat] += count


@compiled
def _take_from_deck(game: Record, seat: int) -> int:
    card = _pick(game, game.deck, game.deck_size)
    game.deck[card] -= 1
    game.deck_size -= 1
    _add(game, s.HAND, seat, card, 1)
    return card


@compiled
def _draw(game: Record, seat: int, count: int) -> None:
    count = min(count, game.deck_size)
    for _ in range(count):
        _take_from_deck(game, seat)
    if count:
        _note(game, s.DREW, seat, count)


@compiled
def _left_of(game: Record, seat: int) -> int:
    return seat + 1 if seat + 1 < game.players else 0


@compiled
def _ask_active(game: Record, phase: int) -> None:
    game.phase, game.seat, game.card_at_stake, game.matched = phase, game.active, s.NONE, 0
    game.kind = s.ASK_ROLL if phase == s.ROLLING else s.ASK_BUST if phase == s.BUSTED else s.ASK_RESOLVE


@compiled
def _ask_next_holder(game: Record, card: int, kind: int) -> bool:
    seat = _left_of(game, game.seat)
    while seat != game.active:
        if game.piles[s.HAND, seat, card]:
            game.seat, game.kind = seat, kind
            return True
        seat = _left_of(game, seat)
    return False


# The course of a turn


@compiled
def _start_turn(game: Record, seat: int, bonus: bool) -> None:
    game.active, game.bonus, game.bonus_earned, game.tokens_held = seat, bonus, False, 0
    for token in range(s.TOKENS):
        game.held[token] = game.taken[token] = game.doubled[token] = 0
    _note(game, s.BEGAN_TURN, seat, 0)
    _roll(game)


@compiled
def _roll(game: Record) -> None:
    token = game.last_roll = _given(game) if game.given_count else below(game, s.TOKENS)
    phase = s.BUSTED
    if not game.held[token]:
        game.held[token] = game.taken[token] = 1
        game.tokens_held += 1
        phase = s.ROLLING
        if game.tokens_held == (BONUS_TURN_TOKENS if game.bonus else s.TOKENS):
            game.bonus_earned = game.has_bonus_turns and not game.bonus
            phase = s.RESOLVING
    _ask_active(game, phase)


@compiled
def _offer_yum_yum(game: Record) -> None:
    game.phase = s.STOPPED
    if not _ask_next_holder(game, s.YUM_YUM, s.ASK_YUM_YUM):
        _ask_active(game, s.RESOLVING)


# Cards and tokens


@compiled
def _play_card(game: Record, action: int) -> None:
    seat, card, take = game.seat, _CARD[action], _TAKE[action]
    _add(game, s.HAND, seat, card, -1)
    game.discard[card] += 1
    _note(game, s.PLAYED, seat, card)
    if card == s.BLAMMO or card == s.YUM_YUM:
        if game.phase == s.ROLLING:
            game.held[game.last_roll] = game.taken[game.last_roll] = 0
            game.tokens_held -= 1
        _roll(game)
    elif card == s.FEESH:
        game.discard[take] -= 1
        _add(game, s.HAND, seat, take, 1)
        _note(game, s.FETCHED, seat, take)
    elif card == s.MMM_PIE:
        game.held[_TOKEN[action]] += 1
        game.doubled[_TOKEN[action]] += 1
        game.tokens_held += 1
    elif card == s.NANNERS:
        _offer_yum_yum(game)
    elif card == s.SHINY:
        _attempt_steal(game, _TARGET[action], s.FACE_DOWN if take == s.NONE else s.FACE_UP, take)
    elif card == s.KITTEH and game.sizes[s.HAND, game.thief]:
        _attempt_steal(game, game.thief, s.HAND, s.NONE)
    else:
        _draw(game, seat, 2 if card == s.DOGGO else 0)
        _ask_active(game, game.phase)


@compiled
def _resolve_token(game: Record, action: int) -> None:
    seat, token = game.seat, _TOKEN[action]
    if _STASH[action, 0] != s.NONE:
        count = 1 if _STASH[action, 1] == s.NONE else 2
        for place in range(count):
            _add(game, s.HAND, seat, _STASH[action, place], -1)
            _add(game, s.FACE_DOWN, seat, _STASH[action, place], 1)
        _note(game, s.STASHED, seat, count)
    elif token == s.DRAW_TWO or token == s.DRAW_OR_STASH:
        _draw(game, seat, 2 if token == s.DRAW_TWO else 1)
    elif token == s.STEAL:
        _attempt_steal(game, _TARGET[action], s.HAND, s.NONE)
    elif token == s.RECYCLE:
        game.held[_TAKE[action]] += 1
        game.taken[_TAKE[action]] += 1
        game.tokens_held += 1
    elif game.deck_size:
        card = _take_from_deck(game, seat)
        _note(game, s.REVEALED, seat, card)
        if card < s.STASHABLE_CARDS:
            game.card_at_stake = card
            _offer_match(game)


@compiled
def _offer_match(game: Record) -> None:
    if not _ask_next_holder(game, game.card_at_stake, s.ASK_MASK):
        _draw(game, game.active, game.matched)
        _ask_active(game, s.RESOLVING)


@compiled
def _attempt_steal(game: Record, victim: int, source: int, card: int) -> None:
    game.thief, game.victim, game.source, game.card_at_stake = game.seat, victim, source, card
    if game.piles[s.HAND, victim, s.DOGGO] or game.piles[s.HAND, victim, s.KITTEH]:
        game.seat, game.kind = victim, s.ASK_BLOCK
    else:
        _complete_steal(game)


@compiled
def _complete_steal(game: Record) -> None:
    """Take the card. A step has one steal at most, so its event can leave the other facts in `game`."""
    source, victim, card = game.source, game.victim, game.card_at_stake
    if source != s.FACE_UP:
        card = _pick(game, game.piles[source, victim], s.whole(game.sizes[source, victim]))
    _add(game, source, victim, card, -1)
    _add(game, s.HAND, game.thief, card, 1)
    _note(game, s.STOLE, game.thief, card)
    _ask_active(game, game.phase)
