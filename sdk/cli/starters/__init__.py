"""The bots that `panda new` writes. They play alike, in each language."""
