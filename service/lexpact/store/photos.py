"""A tenant's looks: each photo or colour once, with its vectors and the files it came from."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import sqlalchemy as sql

from lexpact.kinds import KindName
from lexpact.store.records import Look
from lexpact.store.schema import looks, trial_objects, uploads, vectors
from lexpact.store.sessions import session_changed
from lexpact.store.statements import upsert

WHOLE_ROW = 2**30  # bytes

_TENANT = sql.bindparam("tenant", type_=sql.Text)
_KEPT = sql.select(vectors.c.digest).where(
    vectors.c.tenant == _TENANT,
    vectors.c.encoder == sql.bindparam("encoder"),
    vectors.c.digest.in_(sql.bindparam("digests")),
)
_VECTORS = _KEPT.add_columns(
    sql.func.substr(vectors.c.vector, 1, sql.bindparam("size", type_=sql.Integer))
)
_HOLD = (
    _KEPT.join(looks)
    .order_by(vectors.c.digest)
    .with_for_update(read=True, key_share=True, of=looks)
)
_CONTENT = sql.select(looks.c.content).where(
    looks.c.tenant == _TENANT, looks.c.digest == sql.bindparam("digest")
)
_UPLOADED = (
    sql.select(uploads.c.upload, looks.c.content)
    .join_from(uploads, looks)
    .where(uploads.c.tenant == _TENANT, uploads.c.upload.in_(sql.bindparam("uploads")))
)
_THESE = (looks.c.tenant == _TENANT) & looks.c.digest.in_(sql.bindparam("digests"))
_LOCK = sql.select(looks.c.digest).where(_THESE).order_by(looks.c.digest).with_for_update()
_USED = sql.exists().where(
    trial_objects.c.tenant == looks.c.tenant, trial_objects.c.digest == looks.c.digest
)
_ERASE = looks.delete().where(_THESE, ~_USED)


class Photos:
    def __init__(self, connection: sql.Connection, tenant: str) -> None:
        self._connection, self._tenant = connection, tenant

    def content(self, digest: str) -> bytes:
        if (content := self._run(_CONTENT, digest=digest).scalar()) is None:
            raise session_changed()
        return content

    def uploaded(self, names: Collection[str]) -> dict[str, bytes]:
        """The contents of those that it knows."""
        return dict(self._run(_UPLOADED, uploads=list(names)).all())

    def vectors(
        self, encoder: str, digests: Collection[str], size: int = WHOLE_ROW
    ) -> dict[str, bytes]:
        """The first `size` bytes of those that it has."""
        return dict(self._run(_VECTORS, encoder=encoder, digests=list(digests), size=size).all())

    def keep(self, shown: Sequence[Look]) -> None:
        """Until the commit, no other transaction can erase them."""
        if not shown:
            return
        encoder, new = shown[0].encoder, {look.digest: look for look in shown}
        for digest in self._run(_HOLD, encoder=encoder, digests=list(new)).scalars():
            del new[digest]
        self.add_contents(shown[0].kind, {digest: look.content for digest, look in new.items()})
        self.add_vectors(encoder, {digest: look.vector for digest, look in new.items()})

    def add_contents(self, kind: KindName, by_digest: Mapping[str, bytes]) -> None:
        self._add(looks, "content", by_digest.items(), kind=kind)

    def add_vectors(self, encoder: str, by_digest: Mapping[str, bytes]) -> None:
        self._add(vectors, "vector", by_digest.items(), encoder=encoder)

    def add_uploads(self, digests_and_names: Iterable[tuple[str, str]]) -> None:
        """So that any replica knows these photos by their hashes, while they are stored."""
        self._add(uploads, "upload", digests_and_names)

    def erase_unused(self, digests: Iterable[str]) -> None:
        if ordered := sorted(set(digests)):
            # Locked first, so that the delete sees the trials that others are adding or erasing.
            self._run(_LOCK, digests=ordered).all()
            self._run(_ERASE, digests=ordered)

    def _add(
        self, table: sql.Table, column: str, pairs: Iterable[tuple[str, object]], **shared: str
    ) -> None:
        """In order, so that two transactions can't each wait for the other."""
        shared["tenant"] = self._tenant
        if rows := [{"digest": digest, column: value, **shared} for digest, value in sorted(pairs)]:
            self._connection.execute(upsert(self._connection.dialect.name, table), rows)

    def _run(self, statement: sql.Executable, **values: object) -> sql.CursorResult:
        return self._connection.execute(statement, {"tenant": self._tenant} | values)
