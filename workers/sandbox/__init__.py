"""Runs uploaded bots in bubblewrap, within limits.

`proof.open_sandbox` gives a `Sandbox`, `build.built_folder` builds a bot in it, and `bot.playing` plays one.
On a worker, `keeper` holds the sandbox, and a heat's `pool` plays many bots, by `turns`.
"""
