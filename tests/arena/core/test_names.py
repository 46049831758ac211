from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from arena.core.names import clean_name, name_key


@pytest.mark.parametrize("name", ["a", "7", "Rocky-2_b.1", "Ærø", "浣熊", "रैकून", "енот", "x" * 40])
def test_a_name_in_any_script_is_shown_as_typed(name):
    assert clean_name(name) == name


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (" rocky\n", "rocky"),
        ("\N{NO-BREAK SPACE}rocky", "rocky"),
        ("\N{FULLWIDTH LATIN CAPITAL LETTER R}ocky", "Rocky"),
        ("e\N{COMBINING ACUTE ACCENT}" * 40, "é" * 40),
        ("\N{LATIN SMALL LIGATURE FI}sh", "fish"),
    ],
)
def test_a_name_is_trimmed_and_normalized_before_it_is_judged(typed, shown):
    assert clean_name(typed) == shown


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("", "1 to 40"),
        ("  ", "1 to 40"),
        ("x" * 41, "1 to 40"),
        ("\N{LATIN SMALL LIGATURE FI}" * 21, "1 to 40"),
        *[(f"{first}a", "starts with") for first in "-_.=+@\N{COMBINING ACUTE ACCENT}"],
        *[(f"a{char}b", "only letters") for char in " /:<%\0\n\x1b🦝\N{RIGHT-TO-LEFT OVERRIDE}"],
        *[(f"a{char}", "only letters") for char in "\N{HANGUL FILLER}\N{VARIATION SELECTOR-16}\u200b"],
    ],
)
def test_a_bad_name_is_refused_with_the_rule_that_it_breaks(typed, said):
    with pytest.raises(ValueError, match=said):
        clean_name(typed)


def test_a_long_run_of_marks_is_refused_without_being_normalized(monkeypatch):
    monkeypatch.delattr("arena.core.names.unicodedata")
    with pytest.raises(ValueError, match="1 to 40"):
        clean_name("a" + "\N{COMBINING ACUTE ACCENT}\N{COMBINING GRAVE ACCENT BELOW}" * 30_000)


@pytest.mark.parametrize(
    ("one", "other"), [("Rocky", "rOCKY"), ("Straße", "STRASSE"), ("É", "e\N{COMBINING ACUTE ACCENT}")]
)
def test_spellings_of_one_name_share_a_key(one, other):
    assert name_key(one) == name_key(other)


def test_an_accent_makes_another_name():
    assert name_key("rene") != name_key("rené")


@seed(1)
@settings(database=None, deadline=None)
@given(st.text(st.characters(categories=["L", "M", "N", "Zs"]), max_size=8))
def test_a_name_as_shown_is_found_under_the_key_of_what_was_typed(typed):
    with suppress(ValueError):
        assert name_key(clean_name(typed)) == name_key(typed)
