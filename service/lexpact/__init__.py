"""Lexpact: a gRPC service that forms lexical pacts with each partner."""

__version__ = "0.5.0"
