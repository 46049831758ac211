"""The route that has `champion` analyse a finished game."""

from marshmallow import fields

from arena.api.access import Access, client_address
from arena.api.fields import ReplySchema, one_of
from arena.api.routes import Routes
from arena.http.context import arena
from arena.service import analysis

routes = Routes("analysis", "A worker works out a game's chances and mistakes when someone asks for them.")


class MistakeSchema(ReplySchema):
    move = fields.Integer(metadata={"description": "Its place among the replay's `actions`, from 0."})
    seat = fields.Integer()
    played = fields.String()
    better = fields.String()
    better_text = fields.String()
    points_lost = fields.Float()


class AnalysisSchema(ReplySchema):
    status = one_of(("pending", "done"), "While it is pending, the lists are empty.")
    chances = fields.List(
        fields.List(fields.Float()),
        metadata={"description": "Each seat's chance of winning, before each action and then at the end."},
    )
    mistakes = fields.List(fields.Nested(MistakeSchema))


@routes.post("/games/<id>/analysis", access=Access.VISITOR)
@routes.response(200, AnalysisSchema)
@routes.alt_response(202, schema=AnalysisSchema, description="It is pending. Ask again.", success=True)
@routes.alt_response(409, "CONFLICT")
def analyse_game(id: str) -> tuple[dict[str, object], int]:
    """A game's chances and mistakes

    The first request starts the work. Send it again until the `status` is `done`.
    """
    done = analysis.ask_for(arena(), id, client_address())
    if done is None:
        return {"status": "pending", "chances": [], "mistakes": []}, 202
    return {"status": "done", "chances": done.chances, "mistakes": done.mistakes}, 200
