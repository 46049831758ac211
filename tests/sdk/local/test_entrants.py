import pytest

from sdk.local.entrants import parse_entrant, parse_entrants


@pytest.mark.parametrize(
    ("typed", "kind", "where"),
    [
        ("random", "house", "random"),
        ("localhost:8080", "url", "http://localhost:8080"),
        ("localhost", "url", "http://localhost"),
        ("[::1]:8080/play", "url", "http://[::1]:8080/play"),
        ("10.0.0.7", "url", "http://10.0.0.7"),
        ("example.com/play?next=a:b", "url", "http://example.com/play?next=a:b"),
        ("https://example.com/bot.py", "url", "https://example.com/bot.py"),
        ("bots.rocky:Rocky", "module", "bots.rocky"),
        ("bots.rocky", "module", "bots.rocky"),
        ("cmd:./tiny --from http://a:1", "command", "./tiny --from http://a:1"),
    ],
)
def test_what_is_typed_is_told_apart(typed, kind, where):
    entrant = parse_entrant(typed)
    assert (entrant.kind, entrant.where) == (kind, where)


def test_a_label_never_holds_a_urls_password_or_query():
    entrants = parse_entrants(["http://me:pw@host:81/a?token=x", "host:81/b?token=y", "other:82/c?token=z"])
    assert [entrant.label for entrant in entrants] == ["host:81/a", "host:81/b", "other:82"]
