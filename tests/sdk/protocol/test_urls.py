import pytest

from sdk.protocol.urls import MAX_URL_CHARS, exact_url, with_scheme


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" localhost:8080\n", "http://localhost:8080"),
        ("https://bot.test", "https://bot.test"),
        ("localhost:8080/?next=http://bot.test", "http://localhost:8080/?next=http://bot.test"),
    ],
)
def test_a_url_typed_with_no_scheme_is_http(typed, url):
    assert with_scheme(typed) == url


@pytest.mark.parametrize(
    ("text", "host", "port", "target"),
    [
        ("http://bot.test", "bot.test", 80, "/"),
        ("HTTPS://Bot.Test/Play?a=%2f#top", "bot.test", 443, "/Play?a=%2f"),
        ("http://[::1]:81?a=1", "::1", 81, "/?a=1"),
        ("http://bücher.test/é%2F", "xn--bcher-kva.test", 80, "/%C3%A9%2F"),
    ],
)
def test_only_what_http_cannot_carry_is_changed(text, host, port, target):
    url = exact_url(text)
    assert (url.raw_host, url.port, url.raw_path_qs) == (host, port, target)


@pytest.mark.parametrize(
    "start",
    [
        "",
        "ftp://bot.test",
        "http://",
        "http://:80",
        "http://bot.test:0",
        "http://bot.test:65536",
        "http://bot.test:port",
        "http://[::1",
        "http://a..test",
        f"http://{'a' * 64}.test",
        "http://bot.test/a b",
        "http://bot.test/\r\nHost:",
        "http://bot.test/\ud800",
        "http://bot.test/" + "a" * MAX_URL_CHARS,
    ],
    ids=lambda start: ascii(start[:30]),
)
def test_a_bad_url_is_refused_without_repeating_it(start):
    with pytest.raises(ValueError, match=r"^The URL") as refusal:
        exact_url(f"{start}/?token=hush")
    assert "hush" not in str(refusal.value)
