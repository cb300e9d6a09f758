"""Triton as a compiler: seeing its compiles in a program, and making them again."""
