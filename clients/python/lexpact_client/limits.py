"""What the SDK has to know of the server before it calls."""

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_PIXELS = 64_000_000
STORED_SIDE = 448
