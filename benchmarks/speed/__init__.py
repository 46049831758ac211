"""The measurements of docs/performance.md. Each yields rows of: what, the figures, the result, its target."""
