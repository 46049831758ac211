from tests.sdk.fixtures import arena, crowd, load, new_user, no_pool

__all__ = ["arena", "crowd", "load", "new_user", "no_pool"]
