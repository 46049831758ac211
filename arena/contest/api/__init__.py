"""The routes for an arena's contest. Each module has a blueprint, `routes`."""

import importlib
import pkgutil

BLUEPRINTS = [
    importlib.import_module(f"{__name__}.{module.name}").routes for module in pkgutil.iter_modules(__path__)
]
