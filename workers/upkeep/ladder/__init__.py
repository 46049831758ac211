"""The ladder, which rates new bots by starting small tournaments by itself."""
