"""The REST API's replies. Each is declared once, here.

A service returns the struct, the API encodes it, the client decodes it, and the OpenAPI document is derived
from it. The docstrings of a struct and of its fields are their descriptions at `/docs`.

A reply has every field, even one with a default, unless its struct says `omit_defaults` or `may_be_absent`.
The client ignores the fields that a later release adds.
"""
