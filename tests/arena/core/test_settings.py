import pytest

from arena.core.errors import CannotStart
from arena.core.network import NetworkPolicy
from arena.core.settings import Settings


def read(**variables):
    return Settings.from_environment({f"ARENA_{name.upper()}": text for name, text in variables.items()})


def test_by_default_no_private_network_is_open_and_anyone_may_sign_up_and_be_rated():
    settings = read()
    assert (settings.allowed_networks, settings.invite, settings.rated) == (NetworkPolicy(), None, "anyone")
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
