"""A bot's parameters, as in `bot.py?draw=3&bold=true`: reading that text, and applying it to `PARAMS`.

What follows the `?` is called a query here. It stays text until it meets the defaults, which give the types.
"""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

MAX_QUERY_CHARS = 1000
ENVIRONMENT_PREFIX = "PANDA_PARAM_"

Value = bool | int | float | str

NAME = re.compile(r"[^\W\d]\w*")
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


class ParamError(ValueError):
    """Says what is wrong with a parameter."""


def read_query(query: str) -> dict[str, str]:
    """Give each name's value, as text. Raises ParamError."""
    if len(query) > MAX_QUERY_CHARS:
        raise ParamError(f"A bot's parameters may have {MAX_QUERY_CHARS:,} characters, not {len(query):,}.")
    given: dict[str, str] = {}
    for pair in query.split("&") if query else ():
        name, equals, text = pair.partition("=")
        text = unquote(text, errors="surrogateescape")
        if not (equals and NAME.fullmatch(name) and text.isprintable()):
            raise ParamError(f'{pair!r:.80} is no parameter. Write them as in "bot.py?draw=3&bold=true".')
        if name in given:
            raise ParamError(f"The parameter {name} is given twice.")
        given[name] = text
    return given


def write_query(values: Mapping[str, Value]) -> str:
    return "&".join(f"{name}={quote(as_text(value), safe='/:,+')}" for name, value in values.items())


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def settable(params: object) -> dict[str, Value]:
    """Pick from a bot's `PARAMS` those that a query can set."""
    items = params.items() if isinstance(params, dict) else ()
    return {name: value for name, value in items if isinstance(name, str) and isinstance(value, Value)}


def typed_values(query: str, defaults: Mapping[str, object]) -> dict[str, Value]:
    """Read a query's values as the types of their defaults. Raises ParamError."""
    given = read_query(query)
    for name in given:
        if name not in defaults:
            names = ", ".join(map(str, defaults))
            raise ParamError(f"There is no parameter {name}. The bot has: {names or 'none':.500}.")
    return {name: typed_value(name, text, defaults[name]) for name, text in given.items()}


def typed_value(name: str, text: str, default: object) -> Value:
    """Read a value as the type of its default. Raises ParamError."""
    if not isinstance(default, Value):
        raise ParamError(f"{name} can't be set: its default is no number, boolean or string.")
    with suppress(KeyError, ValueError):
        match default:
            case bool():
                wanted = "true or false"
                return _BOOLEANS[text.lower()]
            case int():
                wanted = f"a whole number, since its default is {default} and not {default}.0"
                return int(text)
            case float():
                wanted = "a number"
                if math.isfinite(number := float(text)):
                    return number
            case str():
                return text
    raise ParamError(f"{name} can't be {text!r:.80}. It must be {wanted}.")


def environment_of(query: str) -> dict[str, str]:
    """Make the variables in which a program finds its parameters."""
    return {ENVIRONMENT_PREFIX + name.upper(): text for name, text in read_query(query).items()}
