"""The game a second time, compiled by numba, for playing many games at once. It needs the extra `learning`.

`state` lays a game out as one record, and `rules` and `legal` play it. Each step leaves a short list of
events, from which `knowledge` and `estimates` keep up what each seat knows. `kernels` loops over these.
tests/sdk/learning/test_batch.py holds all of it to `engine`, move by move.
"""
