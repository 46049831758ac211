"""`panda tune`"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import click

from sdk.authoring.params import NAME, ParamError, Value, as_text, read_query, typed_value, write_query
from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.mishaps import mishaps_as_json, tell_mishaps
from sdk.cli.terminal import as_argument, plain_text, print_columns, print_json, progress
from sdk.local.entrants import Entrant, parse_entrants
from sdk.local.pool import GamePool
from sdk.local.results import Mishaps
from sdk.local.runner import build_bots
from sdk.local.seating import new_setup
from sdk.local.tuning import GAMES_IN_SMALLEST_TRIAL, Tuning, present_params
from sdk.stats.spsa import ParamRange

MAX_PARAMS = 32
MAX_OPPONENTS = 16
LARGEST_VALUE = 10**9

_VERDICTS = {
    "better": "The new values are better.",
    "worse": "No gain: the new values are worse. Keep the old ones.",
    "no gain": "No gain was confirmed. A small one would take more --games.",
    "undecided": "These values are not confirmed. To test them, use `panda compare`.",
}
_SIDES = {
    "new": "the new values",
    "old": "the old values",
    "opponents": "the opponents",
    "search": "the values that the search tried",
}


@click.command(epilog=options.BOT_HELP)
@click.argument("bot")
@click.option("--vs", metavar="OPPONENT", multiple=True, required=True, help="Repeat it for up to 16.")
@click.option(
    "--param",
    "specs",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    required=True,
    help="One to vary, as in draw=1:3, risk=0.1:0.9 or bold=false:true. Repeat it for each.",
)
@options.games("For the search. Half as many again confirm it.", default=4000, least=GAMES_IN_SMALLEST_TRIAL)
@options.table_size()
@options.rules
@options.seed
@options.as_json_with(
    "{best, start, mattered, bot, verdict, gain, gain_low, gain_high, score, start_score, games,"
    " confirmation_games, interrupted, seed, faults, forfeits}. The verdict is `better`, `worse`, `no gain`,"
    " or `undecided` if you stopped it early. faults and forfeits are each {new, old, opponents, search}."
)
@options.for_local_games
@plain_errors()
def tune(
    bot: str,
    vs: tuple[str, ...],
    specs: tuple[str, ...],
    games: int,
    table_size: int,
    rules: dict[str, Any] | None,
    seed: str | None,
    as_json: bool,
    jobs: int | None,
    timeout_ms: int,
    reserve_ms: int,
    secret: str | None,
) -> None:
    """Search for the best values of a bot's PARAMS.

    All are varied at once (SPSA), on paired deals. The best then play against the same opponents on fresh
    deals, beside the old values, to confirm the gain. Ctrl-C prints what it has so far.
    """
    run = new_setup(seed, timeout_ms, reserve_ms, options.rules_for(rules, table_size))
    copies = math.ceil((table_size - 1) / len(vs))  # Each seat needs a bot of its own.
    entrants = parse_entrants([bot, *vs * copies])
    _refuse_the_impossible(entrants, specs)
    build_bots(entrants)
    present = present_params(entrants[0])
    ranges = _ranges(specs, present, entrants[0].launch().params)
    start = {
        each.name: each.start if each.start == (present or {}).get(each.name) else None for each in ranges
    }
    tuning = Tuning(entrants, ranges, games, run, table_size)
    jobs = min(games, jobs or options.default_jobs(entrants))
    is_interrupted = False
    try:
        with GamePool({entrant.label: entrant for entrant in entrants}, secret, jobs) as pool:
            _search_and_confirm(tuning, pool, start)
    except KeyboardInterrupt:
        is_interrupted = True
    best, fixed = tuning.search.best(), entrants[0].params
    tuned_bot = bot.removesuffix(f"?{fixed}") + "?" + write_query({**read_query(fixed), **best})
    found: dict[str, Any] = {
        "best": best,
        "start": start,
        "mattered": tuning.search.mattered(),
        "bot": tuned_bot,
    }
    found |= _confirmation(tuning, is_unchanged=best == start and not is_interrupted)
    found |= mishaps_as_json(tuning.mishaps)
    found |= {"games": tuning.games_searched, "confirmation_games": tuning.games_confirming}
    found |= {"interrupted": is_interrupted, "seed": run.seed}
    if as_json:
        print_json(found)
    else:
        _tell(found, ranges, tuning.mishaps)


def _refuse_the_impossible(entrants: Sequence[Entrant], specs: Sequence[str]) -> None:
    if not entrants[0].is_process:
        raise click.UsageError(
            f"{entrants[0].label} has no parameters. Give a bot's file, folder or program."
        )
    if any(entrant.kind == "human" for entrant in entrants):
        raise click.UsageError("Tuning takes thousands of games. To play one: panda play human BOT")
    if len(specs) > MAX_PARAMS or len(entrants) - 1 > MAX_OPPONENTS:
        raise click.UsageError(f"It takes up to {MAX_PARAMS} of --param, and {MAX_OPPONENTS} of --vs.")


def _ranges(specs: Sequence[str], present: Mapping[str, Value] | None, fixed: str) -> list[ParamRange]:
    try:
        ranges = [_range(spec, present) for spec in specs]
        if len({each.name for each in ranges}) < len(ranges):
            raise ParamError("A parameter is given twice.")
        # Values between the ends of a range have the most digits. No trial may pass the limit on a query.
        longest = {
            each.name: max((as_text(each.value_at(n / 7)) for n in range(8)), key=len) for each in ranges
        }
        read_query(write_query(read_query(fixed) | longest))
    except ParamError as error:
        raise click.BadParameter(plain_text(error), param_hint="--param") from None
    return ranges


def _range(spec: str, present: Mapping[str, Value] | None) -> ParamRange:
    """Read one --param. Its type is its default's, or with no default, the one that it is written in."""
    name, _, bounds = spec.partition("=")
    if present is not None and name not in present:
        names = ", ".join(present) or "none. List them in its PARAMS"
        raise ParamError(f"There is no parameter {name}. The bot has: {names:.500}.")
    default = _type_as_written(bounds) if present is None else present[name]
    if isinstance(default, str):
        raise ParamError(f"{name} is a string. Only numbers and booleans can be tuned.")
    texts = (bounds or "false:true" * isinstance(default, bool)).split(":")
    if len(texts) != 2 or not NAME.fullmatch(name):
        raise ParamError(
            f"{spec!r:.80} is no range. Write one as in draw=1:3, risk=0.1:0.9 or bold=false:true."
        )
    low, high = (typed_value(name, text, default) for text in texts)
    assert not isinstance(low, str) and not isinstance(high, str)
    if not (-LARGEST_VALUE <= low < high <= LARGEST_VALUE):
        raise ParamError(f"The range of {name} must go from low to high, within {LARGEST_VALUE:,} of zero.")
    has_start = present is not None and abs(default) < math.inf
    return ParamRange(name, low, high, default if has_start else (low + high) / 2)


def _type_as_written(bounds: str) -> Value:
    if re.fullmatch(r"(?i)(true|false):(true|false)", bounds):
        return False
    return 0 if re.fullmatch(r"[-+\d:]*", bounds) else 0.0


def _search_and_confirm(tuning: Tuning, pool: GamePool, start: Mapping[str, Value | None]) -> None:
    with progress("Tuning", tuning.games_planned) as report:
        tuning.run_search(pool, lambda: report(tuning.games_searched, write_query(tuning.search.best())[:40]))
        if tuning.search.best() != start:
            tuning.confirm(
                pool, lambda: report(tuning.games_searched + tuning.games_confirming, "confirming")
            )


def _confirmation(tuning: Tuning, is_unchanged: bool) -> dict[str, Any]:
    """Give the verdict and its figures. The values that the bot has already need no games to gain nothing."""
    if not (found := tuning.gain()):
        gains = dict.fromkeys(("gain", "gain_low", "gain_high"), 0 if is_unchanged else None)
        verdict = "no gain" if is_unchanged else "undecided"
        return {"verdict": verdict, **gains, "score": None, "start_score": None}
    low, high = max(found.gain - found.margin, -1), min(found.gain + found.margin, 1)
    figures = {"gain": found.gain, "gain_low": low, "gain_high": high}
    figures |= {"score": found.score, "start_score": found.start_score}
    verdict = "better" if low > 0 else "worse" if high < 0 else "no gain"
    return {"verdict": verdict, **{name: round(figure, 4) for name, figure in figures.items()}}


def _tell(found: dict[str, Any], ranges: Sequence[ParamRange], mishaps: Mapping[str, Mishaps]) -> None:
    if found["interrupted"]:
        click.echo("\nStopped early. This is what it has so far.\n")
    rows = [
        (
            name,
            f"{as_text(low)} to {as_text(high)}",
            "" if found["start"][name] is None else as_text(found["start"][name]),
            as_text(found["best"][name]),
            "yes" if name in found["mattered"] else "no sign",
        )
        for name, low, high, _ in ranges
    ]
    print_columns(("parameter", "range", "was", "best", "mattered"), rows, left=("parameter", "mattered"))
    if found["score"] is None and found["verdict"] == "no gain":
        click.secho("\nNo gain: the best values are those that it has already.", bold=True)
    else:
        click.secho(f"\n{_VERDICTS[found['verdict']]}", bold=True)
    if found["score"] is not None:
        click.echo(
            f"In {found['confirmation_games']:,} fresh games they scored {found['score']:.1%},"
            f" and the old ones {found['start_score']:.1%}.\nThe gain is {found['gain']:+.1%}"
            f" (95% interval: {found['gain_low']:+.1%} to {found['gain_high']:+.1%})."
        )
    tell_mishaps({_SIDES[side]: own for side, own in mishaps.items()})
    if found["verdict"] in ("better", "undecided"):
        click.echo(plain_text(f"Write them into the bot, or name it as {as_argument(found['bot'])}"))
    click.echo(plain_text(f"The search played {found['games']:,} games. Seed: {found['seed']}"))
