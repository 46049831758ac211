"""Which arena a client calls, and as whom. No request is sent."""

import pytest

from sdk import ArenaClient
from sdk.client import Key
from sdk.client.keys import keys_file, save_key

URL = "http://localhost:8000"


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (None, URL),
        ("localhost:8000", URL),
        (" HTTP://LocalHost:8000/api/v1/\n", URL),
        ("[::1]:8000", "http://[::1]:8000"),
        ("arena.example", "https://arena.example"),
        ("arena.example:8000", "http://arena.example:8000"),
        ("http://arena.example:80/", "http://arena.example"),
    ],
)
def test_an_address_is_taken_as_people_type_it(typed, url):
    assert ArenaClient(typed).url == url


@pytest.mark.parametrize("typed", ["ftp://arena.example", "ann:word@arena.example", "a b", "localhost:99999"])
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(ValueError, match=r"URL|address"):
        ArenaClient(typed)


def test_the_argument_comes_before_the_environment_and_that_before_the_file(monkeypatch):
    assert ArenaClient().key == ""
    save_key(URL, Key("ann", "saved"))
    assert ArenaClient().key == "saved"
    monkeypatch.setenv("ARENA_KEY", " exported\r\n")
    assert [ArenaClient(key=key).key for key in (None, "given", "")] == ["exported", "given", ""]


def test_a_saved_key_is_only_for_its_own_arena():
    save_key(URL, Key("ann", "saved"))
    urls = ("127.0.0.1:8000", "localhost:8001", "arena.example")
    assert [ArenaClient(url).key for url in urls] == ["saved", "", ""]


def test_a_file_edited_on_windows_is_read_and_added_to():
    keys_file().parent.mkdir()
    keys_file().write_text(f"\ufeff{URL}/ ann first\r\n\r\nnotes\r\nhttps://arena.example bob other")
    assert ArenaClient().key == "first"
    save_key(URL, Key("cyd", "second"))
    assert (ArenaClient().key, ArenaClient("arena.example").key) == ("second", "other")


def test_a_key_that_was_pasted_with_its_curly_quotes_is_refused():
    with pytest.raises(ValueError, match="Copy it again"):
        ArenaClient(key="\u201ca-key\u201d")


def test_a_key_stays_out_of_its_repr():
    assert "hidden" not in repr(Key("ann", "hidden"))
