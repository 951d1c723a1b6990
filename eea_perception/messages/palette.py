"""Each object's colour, the same in the report, the overlay and RViz."""

from __future__ import annotations

# As in CSS. Past the first few, each is the farthest in CIELAB from those before it. All are light enough for
# black lettering, dark enough for a white page, and unlike the blue of the queried pixels.
_INKS = """
    f90 2b5 d6f 47f f58 389 f00 984 cae ab0 0cb ea9 d64 09e a69 e0a
    596 ab9 0c0 c1f 680 b70 f8c 7bc a7d cb6 b77 f60 f04 88a e95 7c8
    95f 5a0 f89 f1e 8c5 a91 f6d 67c e9f 8a5 c56 d9b da0 89f 9be c5a
    b74 6a9 b97 8c0 f08 786 493 38b c4c e42 0b8 a8c f55 975 d69 f06
"""
_COLOURS = [(17 * int(r, 16), 17 * int(g, 16), 17 * int(b, 16)) for r, g, b in map(list, _INKS.split())]


def colour_of(number: int) -> tuple[int, int, int]:
    """Red, green and blue, up to 255, for the object with this id."""
    return _COLOURS[(number - 1) % len(_COLOURS)]
