import pytest

from arena.core.errors import CannotStart
from arena.core.network import NetworkPolicy
from arena.core.settings import Settings


def read(**variables):
    return Settings.from_environment({f"ARENA_{name.upper()}": text for name, text in variables.items()})


def test_by_default_no_private_network_is_open_and_anyone_may_sign_up():
    settings = read()
    assert (settings.allowed_networks, settings.invite) == (NetworkPolicy(), None)
    assert settings.max_games == 1_000_000


def test_an_empty_variable_counts_as_unset():
    assert read(**dict.fromkeys(Settings.__dataclass_fields__, " ")) == Settings()


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("max_games", " 500\r", 500),
        ("ladder", "True", True),
        ("ladder", "0", False),
        ("ladder_tables", "4, 2,2", (2, 4)),
        ("rated", "admin", "admin"),
        ("public_url", "https://arena.example.com/", "https://arena.example.com"),
        ("public_url", "http://[::1]:8000", "http://[::1]:8000"),
        ("allowed_networks", "None", NetworkPolicy()),
    ],
)
def test_a_setting_is_read_from_its_variable(name, text, value):
    assert getattr(read(**{name: text}), name) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("max_games", text) for text in ("0", "-1", "1e6", "1,000", "²", "100000001")],
        *[("public_url", f"https://a.example{rest}") for rest in ("/arena", "?a", "#a", ":0", ":x", " b")],
        *[("public_url", text) for text in ("a.example", "ftp://a.example", "https://ann@a.example")],
        ("ladder", "maybe"),
        ("ladder_tables", "2,5"),
        ("rated", "admins"),
        ("allowed_networks", "private"),
    ],
)
def test_a_bad_value_stops_the_start_and_names_its_variable(name, text):
    with pytest.raises(CannotStart, match=f"ARENA_{name.upper()} can't be used"):
        read(**{name: text})


@pytest.mark.parametrize("variables", [{"redis_url": "tcp://:hunter2@redis"}, {"admin_key": "hunter2é"}])
def test_a_bad_secret_is_not_repeated(variables):
    with pytest.raises(CannotStart) as refusal:
        read(**variables)
    assert "hunter2" not in str(refusal.value)


def test_printing_the_settings_shows_no_secret():
    assert "hunter2" not in repr(read(redis_url="redis://:hunter2@r", admin_key="hunter2", invite="hunter2"))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        *[(f"redis://:hunter2{mark}x@host", "%2F") for mark in "/?#[]"],
        *[(f"redis://:12{mark}hunter2@host", "%2F") for mark in "/?#"],
        ("redis://:hunter2\u2100@host", "host or port"),
        ("redis://:hunter2@host:65536", "host or port"),
        *[(f"redis://:hunter2@host/{path}", "database must be a number") for path in ("db1", "1/2", "-1")],
        ("redis://:hunter2@host?db=one", "db must be a number"),
        ("redis://host?pasword=hunter2", "unknown option"),
        ("redis://:hunter2@host?ssl_cert_reqs=none", "needs rediss://"),
        ("unix://:hunter2@run/redis.sock", "must be absolute"),
    ],
)
def test_a_redis_url_that_would_be_misread_is_refused_without_its_password(url, cause):
    with pytest.raises(CannotStart, match=cause) as refusal:
        read(redis_url=url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "redis://host",
        "redis://user:a%2Fb@c@[::1]:7000/15/",
        "redis://host?password=a@b&db=2&socket_timeout=1.5",
        "rediss://host/?ssl_cert_reqs=none&ssl_ca_certs=/etc/ca.pem",
        "unix://:secret@/run/a@b/redis.sock?db=1",
    ],
)
def test_a_good_redis_url_is_kept_as_it_is(url):
    assert read(redis_url=url).redis_url == url
