"""Each pass lists candidates for one text. triton.cpp has their table."""
