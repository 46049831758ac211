"""Runs uploaded bots in bubblewrap, within limits. docs/architecture.md describes how the parts fit.

`proof.open_sandbox` gives a `Sandbox`, `build.built_folder` builds a bot in it, and `bot.playing` plays one.
"""
