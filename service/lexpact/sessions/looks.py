"""Encodes each appearance once for each tenant, and keeps it in memory and in the store."""

import threading
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import sqlalchemy as sql
import torch
from cachetools import LRUCache

from lexpact.agent.agent import Models
from lexpact.agent.context import Context, KindName
from lexpact.errors import RefusedError
from lexpact.perception.embeddings import Encoder, ObjectEmbeddings
from lexpact.sessions import schema
from lexpact.sessions.calls import Shown
from lexpact.sessions.database import Database, upsert
from lexpact.sessions.log import session_changed
from lexpact.sessions.records import Look, TrialObject, content_digest
from lexpact.sessions.uploads import stored_forms

_CACHE_BYTES = 128 * 2**20
_ENTRY_OVERHEAD_BYTES = 600
_WHOLE_ROW = 2**30  # bytes

_KEPT = sql.select(schema.vectors.c.digest).where(
    schema.vectors.c.tenant == sql.bindparam("tenant"),
    schema.vectors.c.encoder == sql.bindparam("encoder"),
    schema.vectors.c.digest.in_(sql.bindparam("digests")),
)
_VECTORS = _KEPT.add_columns(
    sql.func.substr(schema.vectors.c.vector, 1, sql.bindparam("size", type_=sql.Integer))
)
_CONTENT = sql.select(schema.looks.c.content).where(
    schema.looks.c.tenant == sql.bindparam("tenant"),
    schema.looks.c.digest == sql.bindparam("digest"),
)
_HOLD = (
    _KEPT.join(schema.looks)
    .order_by(schema.vectors.c.digest)
    .with_for_update(read=True, key_share=True, of=schema.looks)
)
_ADD_LOOK, _ADD_VECTOR = upsert(schema.looks), upsert(schema.vectors)


def _as_embeddings(rows: Sequence[bytes], encoder: Encoder) -> ObjectEmbeddings:
    """Rows that were cut after their heads give embeddings without parts."""
    width = encoder.dimensions
    heads = torch.tensor(np.stack([np.frombuffer(row, "<f4", 2 * width) for row in rows]))
    parts = np.stack([np.frombuffer(row, "<f2")[4 * width :] for row in rows])
    shape = len(rows), parts.shape[1] // width, width
    return ObjectEmbeddings(
        heads[:, :width], heads[:, width:], torch.from_numpy(parts).float().view(shape)
    )


def _as_rows(embeddings: ObjectEmbeddings) -> list[bytes]:
    """A head of the vector and the look as float32, then the parts as float16; little-endian."""
    heads = torch.cat([embeddings.vectors, embeddings.looks], dim=1).numpy().astype("<f4")
    parts = embeddings.parts.numpy().astype("<f2")
    return [head.tobytes() + rest.tobytes() for head, rest in zip(heads, parts, strict=True)]


def _layout(encoder: Encoder) -> str:
    """What the store files rows under. It changes with their layout, so old ones are made anew."""
    return f"{encoder.name}/sights"


class Looks:
    def __init__(self, models: Models, database: Database) -> None:
        self._models = models
        self._database = database
        self._lock = threading.Lock()
        self.sources = Counter(memory=0, store=0, computed=0)  # of the looks that calls bring
        self._by_upload: LRUCache[tuple[str, KindName, str], Look] = LRUCache(
            _CACHE_BYTES, lambda look: len(look.content) + len(look.vector) + _ENTRY_OVERHEAD_BYTES
        )

    def perceive(self, tenant: str, objects: Sequence[Shown]) -> list[Look]:
        """The objects are all of one kind. Writes nothing to the store."""
        uploads = [(tenant, shown.kind, shown.upload) for shown in objects]
        with self._lock:
            known = {key: self._by_upload[key] for key in uploads if key in self._by_upload}
        self.sources["memory"] += len(known)
        if new := [shown for key, shown in zip(uploads, objects, strict=True) if key not in known]:
            kind, forms = objects[0].kind, stored_forms(self._database, tenant, new)
            encoder = _layout(self._models.kinds[kind].encoder)
            contents = {content_digest(content): content for content in forms.values()}
            vectors = self._stored_vectors(tenant, encoder, contents)
            self.sources.update(store=len(vectors), computed=len(contents) - len(vectors))
            vectors |= self._encode(kind, {d: c for d, c in contents.items() if d not in vectors})
            with self._lock:
                for upload, content in forms.items():
                    look = Look(kind, content, encoder, vectors[content_digest(content)])
                    known[tenant, kind, upload] = self._by_upload[tenant, kind, upload] = look
        return [known[key] for key in uploads]

    def context(self, objects: Sequence[Shown], looks: Sequence[Look]) -> Context:
        encoder = self._models.kinds[kind := looks[0].kind].encoder
        embeddings = _as_embeddings([look.vector for look in looks], encoder)
        return Context(kind, embeddings, tuple(shown.key for shown in objects))

    def drop(self, tenant: str) -> None:
        """Clears the tenant's looks from memory. Those that are still stored come back cheaply."""
        with self._lock:
            for key in [key for key in self._by_upload if key[0] == tenant]:
                del self._by_upload[key]

    def recall(
        self, tenant: str, kind: KindName, objects: Sequence[TrialObject], parts: bool = False
    ) -> Context:
        """A stored trial's context. Looks of another encoder are encoded again."""
        model, digests = self._models.kinds[kind].encoder, [shown.digest for shown in objects]
        encoder, size = _layout(model), _WHOLE_ROW if parts else 8 * model.dimensions
        vectors = self._stored_vectors(tenant, encoder, digests, size)
        for digest in set(digests) - set(vectors):
            with self._database.reading() as connection:
                content = stored_content(connection, tenant, digest)
            vectors |= self._encode(kind, {digest: content})
            row = {
                "tenant": tenant,
                "digest": digest,
                "encoder": encoder,
                "vector": vectors[digest],
            }
            # It only saves time, and a full disk must still let a session answer.
            with suppress(RefusedError), self._database.writing() as connection:
                connection.execute(_ADD_VECTOR, row)
        embeddings = _as_embeddings([vectors[digest][:size] for digest in digests], model)
        return Context(kind, embeddings, tuple(shown.key for shown in objects))

    def _encode(self, kind: KindName, contents: dict[str, bytes]) -> dict[str, bytes]:
        if not contents:
            return {}
        rows = self._models.kinds[kind].encoder.see(list(contents.values()))
        return dict(zip(contents, _as_rows(rows), strict=True))

    def _stored_vectors(
        self, tenant: str, encoder: str, digests: Collection[str], size: int = _WHOLE_ROW
    ) -> dict[str, bytes]:
        wanted = {"tenant": tenant, "encoder": encoder, "digests": list(digests), "size": size}
        with self._database.reading() as connection:
            return dict(connection.execute(_VECTORS, wanted).all())


def keep(connection: sql.Connection, tenant: str, looks: Sequence[Look]) -> None:
    """Until the commit, no other transaction can erase them."""
    if not looks:
        return
    new = {look.digest: look for look in sorted(looks, key=lambda look: look.digest)}
    wanted = {"tenant": tenant, "encoder": looks[0].encoder, "digests": list(new)}
    for digest in connection.scalars(_HOLD, wanted):
        del new[digest]
    rows = [vars(look) | {"tenant": tenant, "digest": digest} for digest, look in new.items()]
    for insert in (_ADD_LOOK, _ADD_VECTOR) if rows else ():
        connection.execute(insert, rows)


def add_content(connection: sql.Connection, tenant: str, kind: KindName, content: bytes) -> None:
    """Stores a look that isn't encoded yet."""
    row = {"tenant": tenant, "digest": content_digest(content), "kind": kind, "content": content}
    connection.execute(_ADD_LOOK, row)


def stored_content(connection: sql.Connection, tenant: str, digest: str) -> bytes:
    if (content := connection.scalar(_CONTENT, {"tenant": tenant, "digest": digest})) is None:
        raise session_changed()
    return content
