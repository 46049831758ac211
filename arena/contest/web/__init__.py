"""The pages of an arena's contest. Each module that has a blueprint, `routes`, is registered."""

import importlib
import pkgutil

_MODULES = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]

BLUEPRINTS = [module.routes for module in _MODULES if hasattr(module, "routes")]
