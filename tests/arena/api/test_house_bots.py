"""Registering the house bots."""

from arena.service.house import register_house_bots
from sdk.bots import HOUSE_BOTS


def test_someone_who_already_has_a_house_bots_name_keeps_it(ann, admin, bot):
    ann.register("champion", bot.url)
    register_house_bots(admin.arena, f"{bot.url}/house")
    owners = {each["name"]: each["owner"] for each in admin.get("/bots")["items"]}
    assert owners == dict.fromkeys(HOUSE_BOTS, "admin") | {"champion": "ann"}
    assert ann.get("/bots/champion")["url"] == bot.url
