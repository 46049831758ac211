"""A package, so that `world` is shared by its modules and stopped after them."""
