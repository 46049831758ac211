"""The transport for a bot that runs as a child process, on any platform and in any language.

`launch` describes how a bot is started, and `bot_process` runs it. The other modules serve those two.
"""
