"""The ways to reach a bot. Each implements `sdk.referee.player.Player`, which is all the referee knows."""
