"""The bots of a simulated class: variations of the starter, an original, and copies of that."""

import random
import re
from importlib.resources import files

from sdk.referee.untimed import UntimedPlayer
from sdk.transports.in_process import Alarm, InProcessPlayer
from sdk.transports.seeds import random_seeds

STRONG = "from sdk.bots import cautious\n\ndef decide(decision):\n    return cautious(decision)\n"
NEARLY_STRONG = """
import random
from sdk.bots import cautious

def decide(decision):
    return random.choice(decision.legal_actions) if random.random() < 0.05 else cautious(decision)
"""
CLUMSY = """
def decide(decision):
    if decision.number == 3:
        print("Second thoughts.")
        return "nonsense"
    return decision.legal_actions[0]
"""

STARTER = files("sdk.cli.starters").joinpath("bot.py").read_text()

ORIGINAL = '''"""Rolls by the cards that are left, and hoards the rare ones."""

WORTH = {"shiny": 3, "yum_yum": 2, "feesh": 5, "mmm_pie": 3.5, "nanners": 6, "blammo": 1}
ORDER = ["steal", "bandit_mask", "draw_two", "recycle", "stash_two", "draw_or_stash"]


def appeal(action, decision):
    if action.type == "roll":
        limit = 0.55 if decision.state.deck > 20 else 0.3  # Be careful near the end.
        return 1 if decision.bust_chance < limit else -1
    if action.stash:
        return sum(WORTH.get(card, 0) for card in action.stash) / 4
    if action.type == "resolve":
        return 9 - ORDER.index(action.token) if ORDER.index(action.token) < 4 else 0.1
    if decision.kind == "bust":
        return 2 if action.card == "nanners" else 0.5 if action.card == "blammo" else 0
    return 0.2 if action.card in ("kitteh", "yum_yum") else 0


def decide(decision):
    return max(decision.legal_actions, key=lambda action: appeal(action, decision))
'''

COPY = (
    "# All my own work.\n"
    + ORIGINAL.replace("Rolls by", "Goes by")
    .replace("  # Be careful near the end.", "")
    .replace("    ", "\t")
).replace("\n", "\r\n")

DISGUISED = """
from sdk import Bot


class Raccoon(Bot):
    prices = dict(nanners=24, feesh=20, mmm_pie=14, shiny=12, yum_yum=8, blammo=4)
    urgency = dict(steal=9, bandit_mask=8, draw_two=7, recycle=6)

    def decide(self, d):
        best, top = None, -99
        for move in d.legal_actions:
            if (score := self.rate(move, d)) > top:
                best, top = move, score
        return best

    def rate(self, move, d):
        if move.stash:
            return sum(self.prices.get(c, 0) for c in move.stash) / 16
        match move.type:
            case "resolve":
                return self.urgency.get(move.token, 0.1)
            case "roll":
                return -1 if d.bust_chance >= (0.3 if d.state.deck <= 16 else 0.55) else 1
        if d.kind == "bust":
            return dict(nanners=2, blammo=0.5).get(move.card, 0)
        return 0.2 * (move.card in ("yum_yum", "kitteh"))
"""

FORFEITER = """
def decide(decision):
    return decision.legal_actions[0] if decision.game.id.startswith("check") else "nonsense"
"""


def player_of(bot):
    """Plays a bot, or its source, in this process and with no clock."""
    if isinstance(bot, str):
        exec(bot, names := {})
        bot = names.get("decide") or names["Raccoon"]().decide
    return UntimedPlayer(InProcessPlayer(bot, random_seeds("class", 0), Alarm()))


def starter_with(max_bust_chance):
    source, changes = re.subn(r'(?<="max_bust_chance": )[\d.]+', str(max_bust_chance), STARTER)
    assert changes == 1
    return source


def variation(seed):
    """The starter, as a student might leave it who worked alone on its threshold and on up to three ideas."""
    chance = random.Random(seed)
    cards = ("shiny", "yum_yum", "feesh", "mmm_pie", "nanners", "blammo")
    worth = {card: chance.randint(1, 6) for card in cards}
    tokens = ("steal", "bandit_mask", "draw_two", "recycle")
    order = dict(zip(tokens, chance.sample(range(5, 9), 4), strict=True))
    late, liked = chance.randint(5, 25), chance.choice(cards[:4])
    ideas = [
        f"if action.stash: return sum({worth}.get(card, 0) for card in action.stash) / 3",
        f"if not action.take and action.token in {tokens}: return {order}[action.token]",
        f"if action.type == 'roll' and decision.state.deck < {late}: return 0.3 - decision.bust_chance",
        f"if action.type == 'play' and action.card == {liked!r}: return {chance.randint(1, 5)}",
        "if action.type == 'match': return -1",
    ]
    added = "".join(f"    {idea}\n" for idea in chance.sample(ideas, chance.randint(1, 3)))
    source = starter_with(round(chance.uniform(0.2, 0.7), 2))
    return source.replace('    if action.type == "roll":', f'{added}    if action.type == "roll":')
