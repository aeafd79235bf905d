"""A web page for playing the repeated reference game. It knows Lexpact only through the SDK."""
