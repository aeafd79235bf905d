"""Limits on a call's input. The proto states the same numbers, and Info reports them."""

MAX_OBJECTS = 64
MAX_TEXT_CHARS = 1000
MAX_ID_CHARS = 256
MAX_IMAGE_PIXELS = 64_000_000
MAX_IMAGE_SIDE = 65_535
MAX_MESSAGE_BYTES = 64 * 2**20
MAX_ALTERNATIVES = 20
MAX_VIEWS = 16
MAX_PAGE_SIZE = 50


def abridged(tokens: list[int], most: int) -> list[int]:
    """Bounds a model's work on a text, whatever its script, by leaving out the middle."""
    return tokens if len(tokens) <= most else tokens[: most // 2] + tokens[-(most // 2) :]
