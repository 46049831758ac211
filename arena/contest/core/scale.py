"""Turns a share of the points into a grade, on a scale that may run through the marks' shares."""

import re
from collections.abc import Mapping
from itertools import pairwise

from msgspec import Struct

from arena.core.errors import Invalid
from sdk.bots import HOUSE_BOTS

MARKS = ("starter", *HOUSE_BOTS)
"""The bots that can play beside a stage's entries, for comparison."""

MAX_GRADE = 100_000
MAX_SCALE_CHARS = 200

_GRADE = r"\s*([0-9]+(?:\.[0-9]+)?)\s*"
_FORMS = (
    "Must be the lowest grade and the highest, as in 0:100, or a grade for each of some marks, as in "
    f"starter=40,counting=85,champion=100. No grade may be above {MAX_GRADE}."
)


class Scale(Struct, frozen=True):
    """Straight lines from `low`, at a share of 0, to `high`, at a share of 1."""

    low: float = 0
    high: float = 100
    through: tuple[tuple[float, float], ...] = ()
    """The shares and grades at which the lines meet, the lowest first."""

    def grade(self, share: float) -> float:
        lines = pairwise([(0, self.low), *self.through, (1, self.high)])
        (start, low), (end, high) = next(line for line in lines if share <= line[1][0])
        return round(low + (share - start) / (end - start) * (high - low), 2)


class StatedScale(Struct, frozen=True):
    """A scale as staff give it, before the marks' shares are known."""

    text: str
    low: float
    high: float
    marks: dict[str, float] = {}
    """The grade for each one's share."""

    @classmethod
    def parse(cls, text: str) -> "StatedScale":
        """Read `LOW:HIGH` or `MARK=GRADE,...`. Raises ValueError."""
        if len(text) > MAX_SCALE_CHARS:
            raise ValueError(f"Must have at most {MAX_SCALE_CHARS} characters.")
        tidy = "".join(text.lower().split())
        if ends := re.fullmatch(f"{_GRADE}:{_GRADE}", text):
            scale = cls(tidy, float(ends[1]), float(ends[2]))
        else:
            marks = _grades_of_marks(text)
            scale = cls(tidy, 0, max(marks.values()), marks)
        if not scale.low < scale.high <= MAX_GRADE:
            raise ValueError(_FORMS)
        return scale

    def fitted(self, shares: Mapping[str, float | None]) -> Scale:
        """Run it through a stage's marks, whose shares are given by name. Raises Invalid."""
        known = {name: share for name, share in shares.items() if share is not None}
        if missing := [name for name in self.marks if name not in known]:
            raise Invalid.field(
                "scale",
                f"{missing[0]} is no mark of this stage. Its marks are: {', '.join(known) or 'none'}. "
                "Give a scale without it, or play the stage again with it as a mark.",
            )
        points = sorted((grade, known[name], name) for name, grade in self.marks.items())
        for (grade, share, name), (next_grade, next_share, next_name) in pairwise(points):
            if next_grade > grade and next_share <= share:
                raise Invalid.field(
                    "scale",
                    f"The marks' shares are out of order: {next_name} is to give more than {name}, but its "
                    f"share is {next_share:.1%}, against {share:.1%}. Give a scale without one of them.",
                )
        if points and points[0][1] == 0:
            raise Invalid.field(
                "scale", f"{points[0][2]} has a share of 0, which always gives 0. Give a scale without it."
            )
        return Scale(self.low, self.high, tuple((share, grade) for grade, share, _ in points))


def _grades_of_marks(text: str) -> dict[str, float]:
    grades = {}
    for part in text.lower().split(","):
        if not (found := re.fullmatch(rf"\s*([a-z0-9_-]+)\s*={_GRADE}", part)):
            raise ValueError(_FORMS)
        name = found[1]
        if name not in MARKS:
            raise ValueError(f"{name} is no mark. A mark is one of: {', '.join(MARKS)}.")
        if name in grades:
            raise ValueError(f"It names {name} twice.")
        grades[name] = float(found[2])
    return grades
