"""Triton's Python as a language. It runs in the user's interpreter, which may be as old as 3.9."""
