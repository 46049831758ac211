"""A bot that keeps things between decisions. Try: panda play examples/class_bot.py random"""

from sdk import Action, Bot, Decision, GameOver, Reply


class Grudge(Bot):
    """Steals from whoever last stole from it, and rolls more boldly when it is behind."""

    def __init__(self) -> None:
        # An attribute lasts for one game and seat, as long as this process does.
        self.decisions = 0

    def decide(self, decision: Decision) -> Reply:
        self.decisions += 1
        # Memory travels with the requests, so it survives a restart, and works across processes.
        enemy = decision.memory
        for event in decision.events:
            if event.type == "steal" and event.target == decision.seat:
                enemy = event.seat
        is_behind = decision.scores[decision.seat] < max(decision.scores)

        def value(action: Action) -> float:
            if action.type == "roll":
                return (0.6 if is_behind else 0.4) - decision.bust_chance
            if action.type == "resolve":
                return 1 + len(action.stash) + (enemy is not None and action.target == enemy)
            return action.type == "play" and decision.kind in ("bust", "block")

        best = max(decision.legal_actions, key=value)
        return Reply(best, memory=enemy, note="Behind, so bolder." if is_behind else None)

    def game_over(self, game_over: GameOver) -> None:
        print(f"Ranked {game_over.result.ranks[game_over.seat]} after {self.decisions} decisions.")
