"""The kinds of object that a context can hold."""

from enum import StrEnum


class KindName(StrEnum):
    PHOTO = "photo"
    COLOR = "color"
