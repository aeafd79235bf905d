"""Which level is white in a 16-bit picture. Many cameras fill only its low 8 to 14 bits."""

from collections.abc import Collection

FULL_RANGE = 2**16 - 1
_SENSOR_RANGES = [2**bits - 1 for bits in (8, 10, 12, 14)]


def white_level(levels: Collection[int]) -> int:
    """`levels` are the distinct values in the picture."""
    # Eight bits that were widened to 16 show it, however dark the picture is.
    if any(all(level % step == 0 for level in levels) for step in (256, 257)):
        return FULL_RANGE
    brightest = max(levels)
    return next((white for white in _SENSOR_RANGES if brightest <= white), FULL_RANGE)
