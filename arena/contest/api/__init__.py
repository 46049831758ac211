"""The routes for an arena's contest."""

from arena.contest.api import end_of_term, grades, hand_ins, knockout, people, similarity, stages

BLUEPRINTS = [
    module.routes for module in (end_of_term, grades, hand_ins, knockout, people, similarity, stages)
]
