"""Scripts that run inside the sandbox, where this folder is /sandbox. They use the standard library alone."""
