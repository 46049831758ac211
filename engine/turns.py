"""The course of a turn: rolling, stopping, going bust, and who plays next."""

from engine import events
from engine.actions import ASK_YUM_YUM
from engine.cards import TOKENS, YUM_YUM, card_map
from engine.chance import Chance
from engine.position import BUSTED, RESOLVING, ROLLING, STOPPED, Position
from engine.rules import BONUS_TURN_TOKENS, HAND_SIZES, Rules
from engine.scoring import Result, rank, score


def deal(players: int, rules: Rules, chance: Chance) -> Position:
    deck = chance.shuffled(rules.cards)
    position = Position(rules, chance, deck, [()] * players, [()] * players, [()] * players, [])
    for seat in range(players):
        position.draw(seat, HAND_SIZES[seat])
    _start_turn(position, 0, bonus=False)
    return position


def roll(position: Position) -> None:
    if position.rolls >= len(position.dice):
        position.dice = position.chance.rolls(position.turn, at_least=position.rolls + 1)
    token = position.last_roll = position.next_roll or TOKENS[position.dice[position.rolls]]
    position.next_roll = None
    position.rolls += 1
    bust = token in position.tokens
    position.events.append(events.roll(position.active, token, bust))
    if bust:
        position.ask_active(BUSTED)
        return
    position.tokens = position.taken = (*position.tokens, token)
    if len(position.tokens) < (BONUS_TURN_TOKENS if position.bonus else len(TOKENS)):
        position.ask_active(ROLLING)
    else:
        position.bonus_earned = position.rules.bonus_turn and not position.bonus
        position.ask_active(RESOLVING)


def stop(position: Position) -> None:
    position.phase = STOPPED
    offer_yum_yum(position)


def offer_yum_yum(position: Position) -> None:
    if not position.ask_next_holder(YUM_YUM, ASK_YUM_YUM):
        position.ask_active(RESOLVING)


def bust(position: Position) -> None:
    position.draw(position.active, 1)
    end_turn(position)


def end_turn(position: Position) -> None:
    if not position.deck:
        _end_game(position)
    elif position.bonus_earned:
        _start_turn(position, position.active, bonus=True)
    else:
        _start_turn(position, (position.active + 1) % len(position.hands), bonus=False)


def _start_turn(position: Position, seat: int, bonus: bool) -> None:
    position.turn += 1
    position.active = seat
    position.bonus = bonus
    position.bonus_earned = False
    position.tokens = position.taken = position.doubled = ()
    position.dice = b""
    position.rolls = position.steals = 0
    position.events.append(events.turn(seat, position.turn, bonus))
    roll(position)


def _end_game(position: Position) -> None:
    stashes = [card_map(down + up) for down, up in zip(position.face_down, position.face_up, strict=True)]
    scores = score(stashes, position.rules)
    position.result = Result(scores, rank(scores))
    position.events.append(events.end(scores, position.result.ranks))
