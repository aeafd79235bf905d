"""Gets from what a caller sent, be it a file, a box in a frame or a hash, to the stored form."""

from collections.abc import Sequence
from functools import lru_cache

import sqlalchemy as sql

from lexpact.agent.context import KindName
from lexpact.errors import Reason, RefusedError, about_object
from lexpact.perception.photos import normalize_crop, normalize_photo, upright
from lexpact.sessions.calls import Shown
from lexpact.sessions.database import Database, upsert
from lexpact.sessions.records import Look
from lexpact.sessions.schema import looks, uploads

_CONTENTS = (
    sql.select(uploads.c.upload, looks.c.content)
    .join_from(uploads, looks)
    .where(
        uploads.c.tenant == sql.bindparam("tenant"), uploads.c.upload.in_(sql.bindparam("uploads"))
    )
)
_ADD = upsert(uploads)


def stored_forms(database: Database, tenant: str, objects: Sequence[Shown]) -> dict[str, bytes]:
    """By upload. An unknown hash is refused before any photo is decoded."""
    sent, forms = {shown.upload: shown for shown in objects if shown.data is not None}, {}
    if named := {shown.upload: shown for shown in objects if shown.upload not in sent}:
        with database.reading() as connection:
            forms = dict(
                connection.execute(_CONTENTS, {"tenant": tenant, "uploads": [*named]}).all()
            )
    if unknown := [shown for upload, shown in named.items() if upload not in forms]:
        with about_object(unknown[0].id):
            raise RefusedError(Reason.UNKNOWN_IMAGE, "no image has that hash; send its bytes")
    frame = lru_cache(1)(upright)  # one at a time, since a frame may take 256 MB
    for shown in sorted(sent.values(), key=lambda shown: shown.sha256):
        data = shown.data or b""
        with about_object(shown.id):
            if shown.box:
                forms[shown.upload] = normalize_crop(frame(data), shown.box)
            else:
                forms[shown.upload] = (
                    normalize_photo(data) if shown.kind is KindName.PHOTO else data
                )
    return forms


def remember_uploads(
    connection: sql.Connection, tenant: str, objects: Sequence[Shown], kept: Sequence[Look]
) -> None:
    """So that any replica knows these photos by their hashes, for as long as they are stored."""
    pairs = zip(kept, objects, strict=True)
    names = sorted({(look.digest, o.upload) for look, o in pairs if o.kind is KindName.PHOTO})
    if names:
        connection.execute(_ADD, [{"tenant": tenant, "digest": d, "upload": u} for d, u in names])
