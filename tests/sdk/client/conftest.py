from tests.sdk.fixtures import arena, crowd, new_user

__all__ = ["arena", "crowd", "new_user"]
