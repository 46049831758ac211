"""The rules in brief, for a language model's prompt. docs/rules.md has them in full."""

from engine import Card, Rules
from engine.rules import STANDARD

_RULES = """\
Trash Pandas is a push-your-luck card game for 2 to 4 players. The highest score wins.

On your turn you roll a die whose six faces are tokens. Each roll takes the token that it shows, and then \
you `roll` again or `stop`. Rolling a token that you already hold is a bust: unless a card saves you, you \
`bust`, which loses your tokens, draws 1 card and ends your turn. The sixth token ends the rolling.{bonus}

Once you have stopped, you use your tokens one by one, in any order, and then `end_turn`:
- draw_two (`resolve:draw_two`): draw 2 cards.
- stash_two (`resolve:stash_two:CARD`, `resolve:stash_two:CARD+CARD` or `skip:stash_two`): stash up to 2 \
cards from your hand, face down.
- draw_or_stash (`resolve:draw_or_stash` or `resolve:draw_or_stash:CARD`): draw 1, or stash 1 face down.
- steal (`resolve:steal:SEAT` or `skip:steal`): take a random card from that opponent's hand.
- bandit_mask (`resolve:bandit_mask`): draw 1 and show it. Each opponent may `match` it, by stashing one of \
that kind face up, or `pass`. You draw 1 for each who matched.
- recycle (`resolve:recycle:TOKEN` or `skip:recycle`): swap it for a token that you have not taken this turn.

You may play any number of cards from your hand. A played card is discarded.
{cards}

When the deck is empty, the turn is finished and the game ends. Only stashed cards score. For each kind of \
card with places, those who stashed at least one are ordered by how many: the highest count takes 1st \
place, the next lower count 2nd, and the next 3rd. Players with equal counts each get that place's points \
less 1, but never less than 0.

You can't see the deck, the opponents' hands or their face-down stashes. Answer with one legal action's id.
"""
_BONUS = " It also earns a bonus turn, in which the third token ends the rolling."
_EFFECTS = {
    Card.SHINY: "In your turn, `play:shiny:SEAT:CARD` or `play:shiny:SEAT:face_down` steals a card from that"
    " opponent's stash into your hand.",
    Card.YUM_YUM: "When an opponent stops, `play:yum_yum` makes them roll again.",
    Card.FEESH: "In your turn, `play:feesh:CARD` takes any card but a feesh from the discards.",
    Card.MMM_PIE: "`play:mmm_pie:TOKEN` doubles a token that you have yet to use, once for each token.",
    Card.NANNERS: "On a bust, `play:nanners` keeps your tokens, and you have stopped.",
    Card.BLAMMO: "`play:blammo` undoes your last roll, safe or bust, and you roll again.",
    Card.DOGGO: "`play:doggo` blocks a steal from you, and you draw 2.",
    Card.KITTEH: "`play:kitteh` blocks a steal from you, and steals a random card from the thief's hand.",
}


def rules_text(rules: Rules = STANDARD) -> str:
    """Give the rules as about 500 words, with the ids of the actions and the deck of these options."""
    cards = []
    for card, rule in rules.deck.items():
        worth = "1 point for each stashed" if card is Card.BLAMMO else "can't be stashed"
        if rule.points:
            worth = f"{'/'.join(map(str, rule.points))} points for 1st/2nd/3rd"
        cards.append(f"- {card} ({rule.count} in the game; {worth}): {_EFFECTS[card]}")
    return _RULES.format(bonus=_BONUS if rules.bonus_turn else "", cards="\n".join(cards))
