"""A bot mounted at /bot, beside a site's own pages. Run: flask --app examples/flask_app.py run"""

import os

from flask import Flask
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from sdk import Action, Decision, wsgi_app


def decide(decision: Decision) -> Action:
    return max(decision.legal_actions, key=lambda action: len(action.stash))


app = Flask(__name__)
bot = wsgi_app(decide, secret=os.environ.get("PANDA_SECRET"))
app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/bot": bot})  # type: ignore[method-assign]


@app.get("/")
def home() -> str:
    return "The bot is at /bot."
