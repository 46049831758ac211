"""The house bot `counting`: it looks one roll or one card ahead."""

from collections.abc import Callable

from engine import Action, Card, Kind, Mask, Token, actions
from engine.cards import (
    BANDIT_MASK,
    BLAMMO,
    DRAW_OR_STASH,
    DRAW_TWO,
    FEESH,
    MMM_PIE,
    NANNERS,
    STASH_TWO,
    TOKENS,
    YUM_YUM,
)
from sdk.authoring.bot import Reply
from sdk.authoring.decision import Decision
from sdk.bots.card_values import CardValues
from sdk.bots.self_play import also_takes_a_game

_SPOILED_BY_EACH_TOKEN = 0.9
"""What a forced roll costs an opponent, for each token past the second."""
_DECK_TO_DRAW_FOUR = 3


@also_takes_a_game
def counting(decision: Decision) -> Action | Reply:
    """Tracks the cards, and weighs each roll and each majority."""
    if decision.kind is Kind.BLOCK:
        return decision.legal_actions[1]
    return _CHOICES[decision.kind](_Turn(decision))


class _Turn:
    def __init__(self, decision: Decision) -> None:
        self.state = decision.state
        self.legal = decision.legal_actions
        self.bust_chance = decision.bust_chance
        self.values = CardValues(decision)

    def roll_or_stop(self) -> Reply:
        stop = self.values.stopping(self.state.tokens)
        roll = self._safe_rolls() + self.bust_chance * max(self._rescues().values())
        note = f"Bust chance {self.bust_chance:.0%}: rolling is worth {roll:.1f} points, stopping {stop:.1f}."
        return Reply(actions.ROLL if roll > stop else actions.STOP, note=note)

    def rescue(self) -> Action:
        rescues = self._rescues()
        return max(rescues, key=rescues.__getitem__)

    def resolve(self) -> Action | Reply:
        """Choose the next step. Draws and steals come first, so there is more to choose from to stash."""
        return self._recycle() or self._draw() or self._steal() or self._play_feesh() or self._stash()

    def yum_yum(self) -> Action:
        spoiled = (len(self.state.tokens) - 2) * _SPOILED_BY_EACH_TOKEN / len(self.values.rivals)
        return actions.PLAY[YUM_YUM] if spoiled > self.values.cost(YUM_YUM) else actions.PASS

    def match(self) -> Action:
        assert isinstance(self.state.pending, Mask)
        return actions.MATCH if self.values.stashing((self.state.pending.card,)) > 0 else actions.PASS

    def _safe_rolls(self) -> float:
        held = self.state.tokens
        return sum([self.values.stopping((*held, token)) for token in TOKENS if token not in held]) / len(
            TOKENS
        )

    def _rescues(self) -> dict[Action, float]:
        """The value of each way to answer a bust."""
        values, hand = self.values, self.state.hand
        ways = {actions.BUST: values.draw}
        stop, spares = values.stopping(self.state.tokens), hand.get(BLAMMO, 0) + hand.get(NANNERS, 0) - 1
        second_bust = max(values.draw, stop - values.cost(BLAMMO)) if spares > 0 else values.draw
        again = self._safe_rolls() + self.bust_chance * second_bust
        for card, value in ((NANNERS, stop), (BLAMMO, again)):
            if card in hand:
                ways[actions.PLAY[card]] = value - values.cost(card)
            elif FEESH in hand and card in self.state.discard:
                ways[actions.PLAY_FEESH[card]] = value - values.cost(FEESH)
        return ways

    def _recycle(self) -> Action | None:
        held = self.state.tokens
        swaps = [token for token, swap in actions.RECYCLE.items() if swap in self.legal]
        if not swaps:
            return None
        return actions.RECYCLE[max(swaps, key=lambda token: self.values.resolving((*held, token)))]

    def _draw(self) -> Action | None:
        double = actions.PLAY_MMM_PIE[DRAW_TWO]
        can_double = double in self.legal and self.state.deck >= _DECK_TO_DRAW_FOUR
        if can_double and 2 * self.values.draw > self.values.cost(MMM_PIE):
            return double
        draws = [actions.RESOLVE[token] for token in (DRAW_TWO, BANDIT_MASK) if token in self.state.tokens]
        return draws[0] if draws else None

    def _steal(self) -> Action | None:
        return _best_gain([action for action in self.legal if action.target is not None], self._steal_gain)

    def _steal_gain(self, steal: Action) -> float:
        assert steal.target is not None
        values, rival = self.values, self.values.rivals[steal.target]
        if steal.card is None:
            return 3 * (1 - rival.may_block) - rival.may_block  # A block costs them a card too.
        # One fewer for them and one more for us count as two more for us.
        if isinstance(steal.take, Card):
            gain = values.lead(steal.take, 2)
        else:
            gains = [count * values.lead(card, 2) for card, count in rival.face_down.items()]
            gain = sum(gains) / rival.face_down_size
        return (1 - rival.may_block) * gain - values.cost(steal.card)

    def _play_feesh(self) -> Action | None:
        return _best_gain([action for action in self.legal if action.card is FEESH], self._feesh_gain)

    def _feesh_gain(self, feesh: Action) -> float:
        assert isinstance(feesh.take, Card)
        values = self.values
        stashed = max(0, values.stashing((feesh.take,))) if self._slots() else 0
        given_up = max(values.to_play(FEESH), values.lead(FEESH))
        return values.to_play(feesh.take) + stashed - given_up

    def _stash(self) -> Action | Reply:
        if actions.PLAY_MMM_PIE[STASH_TWO] in self.legal and self._two_more_slots() > 0:
            return actions.PLAY_MMM_PIE[STASH_TWO]
        for token, instead in ((STASH_TWO, 0.0), (DRAW_OR_STASH, self.values.draw)):
            if token in self.state.tokens:
                return self._best_stash(token, instead)
        return self.legal[0]

    def _best_stash(self, token: Token, instead: float) -> Action | Reply:
        default, *ways = [action for action in self.legal if action.token is token and action.card is None]
        best = _best_gain(ways, lambda way: self.values.stashing(way.stash) - instead)
        if best is None:
            return default
        return Reply(best, note=f"Stashing this gains {self.values.stashing(best.stash):.1f} points.")

    def _slots(self) -> int:
        return 2 * self.state.tokens.count(STASH_TWO) + self.state.tokens.count(DRAW_OR_STASH)

    def _two_more_slots(self) -> float:
        """What doubling `stash_two` gains, though the `mmm_pie` played can't be stashed itself."""
        before, slots = self.values.worth_stashing, self._slots()
        pies = [at for at, (_, card) in enumerate(before) if card is MMM_PIE]
        spent = pies[-1] if len(pies) >= self.state.hand[MMM_PIE] else None
        after = [gain for at, (gain, _) in enumerate(before) if at != spent]
        gained = sum(after[: slots + 2]) - sum([gain for gain, _ in before[:slots]])
        return gained - self.values.to_play(MMM_PIE)


def _best_gain(ways: list[Action], gain: Callable[[Action], float]) -> Action | None:
    """The way that gains most, if any gains."""
    best = max(ways, key=gain, default=None)
    return best if best and gain(best) > 0 else None


_CHOICES: dict[Kind, Callable[[_Turn], Action | Reply]] = {
    Kind.ROLL: _Turn.roll_or_stop,
    Kind.BUST: _Turn.rescue,
    Kind.RESOLVE: _Turn.resolve,
    Kind.YUM_YUM: _Turn.yum_yum,
    Kind.MASK: _Turn.match,
}
