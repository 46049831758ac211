"""`panda connect`: plays a local bot on an arena, over a WebSocket that it opens itself.

`session` registers each version of the bot's `code`. `version` plays one, between its `link` and its `seats`.
"""
