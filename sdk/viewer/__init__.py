"""The replay viewer: a game retold in sentences, and as a card table in the browser."""

from sdk.viewer.page import STATIC_DIR, STYLESHEETS, standalone_html, table_parts, viewer_markup

__all__ = ["STATIC_DIR", "STYLESHEETS", "standalone_html", "table_parts", "viewer_markup"]
