from tests.arena.api.conftest import admin, visitor  # noqa: F401
