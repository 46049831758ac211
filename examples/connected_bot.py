"""A bot that connects to an arena with no SDK. It needs only a WebSocket library: pip install aiohttp

Set ARENA_URL and ARENA_KEY, and run: python connected_bot.py NAME
"""

import asyncio
import hashlib
import json
import os
import sys
from pathlib import Path

import aiohttp

API = os.environ.get("ARENA_URL", "http://localhost:8000") + "/api/v1"
# The arena starts a new version when this changes, so that a rating belongs to one piece of code.
CODE_DIGEST = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()


def decide(request):
    """Roll until there are three tokens, and otherwise take the first legal action."""
    legal = [action["id"] for action in request["legal_actions"]]
    if "roll" in legal and len(request["state"]["tokens"]) < 3:
        return {"action": "roll"}
    return {"action": legal[0]}


async def register(http, name):
    fields = {"hosting": "connected", "code_digest": CODE_DIGEST}
    response = await http.patch(f"{API}/bots/{name}", json=fields)
    if response.status == 404:
        response = await http.post(f"{API}/bots", json={"name": name, **fields})
    if not response.ok:
        sys.exit((await response.json())["detail"])


async def play(websocket, query):
    """Answer requests until the connection drops."""
    async for message in websocket:
        if message.type != aiohttp.WSMsgType.TEXT:
            return
        frame = json.loads(message.data)
        if frame["type"] == "request":
            await websocket.send_json({"type": "reply", "id": frame["id"], "reply": decide(frame["request"])})
        elif frame["type"] == "hello":
            query["resume"] = frame["session"]
            print(f"Connected as version {frame['version']}.", flush=True)
        elif frame["type"] == "game_ended":
            print(frame["game"], frame["players"], frame["scores"], flush=True)
        elif frame["type"] == "bye":
            sys.exit(frame["detail"])


async def main(name):
    query = {"code_digest": CODE_DIGEST}
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {os.environ['ARENA_KEY']}"}) as http:
        await register(http, name)
        while True:
            try:
                async with http.ws_connect(
                    f"{API}/bots/{name}/connect", params=query, heartbeat=5
                ) as websocket:
                    await play(websocket, query)
            except aiohttp.WSServerHandshakeError as refusal:
                if refusal.status < 429:
                    sys.exit(f"The arena refused the connection with {refusal.status}.")
            except (aiohttp.ClientError, OSError):
                pass  # The arena may be restarting.
            await asyncio.sleep(0.5)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
