"""Lindblad, Nordin and Wolff (2002): scene graphs of blocks, evolved to look like the image."""
