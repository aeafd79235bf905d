"""The SigLIP checkpoints, with how each one's inputs are prepared and its outputs read."""

from dataclasses import dataclass

from lexpact.perception.embeddings import Likeness


@dataclass(frozen=True)
class Checkpoint:
    repository: str
    revision: str
    megabytes: int
    logit_scale: float  # learnt with it
    padding: int  # the token that fills a text up
    keeps_shape: bool  # whether a photo is padded to a square, or squashed into one
    likeness: Likeness

    @property
    def name(self) -> str:
        return f"{self.repository.split('/')[1]}-{self.revision[:12]}"


SIGLIP2 = Checkpoint(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    megabytes=1535,
    logit_scale=112.7,
    padding=0,
    keeps_shape=True,
    likeness=Likeness(strict=0.43, lenient=0.7),
)
SIGLIP = Checkpoint(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    megabytes=813,
    logit_scale=117.3,
    padding=1,
    keeps_shape=False,
    likeness=Likeness(strict=0.45, lenient=0.7),
)
