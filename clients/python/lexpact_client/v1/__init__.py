"""Generated from protos/ by `./dev stubs`."""
