"""Reads and writes what the contest keeps."""
