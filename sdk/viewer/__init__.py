"""The replay viewer: a game retold in sentences, and as a card table in the browser."""
