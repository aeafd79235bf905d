"""Lexpact: a gRPC service that forms lexical pacts with each partner."""

__version__ = "0.4.0"
