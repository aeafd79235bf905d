"""Encodes each appearance once for each tenant, and keeps it in memory and in the store."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from cachetools import LRUCache

from lexpact.agent.agent import Models
from lexpact.agent.context import Context
from lexpact.errors import Reason, RefusedError, about_object
from lexpact.kinds import KindName
from lexpact.pacing import checkpoint
from lexpact.perception.embeddings import Encoder, ObjectEmbeddings, head_bytes
from lexpact.perception.photos import Box, decoding_cost
from lexpact.runtime.decoding import LARGE_PIXELS, Decoding
from lexpact.store.database import Database
from lexpact.store.photos import WHOLE_ROW, Photos
from lexpact.store.records import Look, TrialObject, content_digest

_CACHE_BYTES = 128 * 2**20
_ENTRY_OVERHEAD_BYTES = 600
_PHOTOS_AT_ONCE = 8  # each lot is cached, so a call that ran out of time gets further next time


@dataclass(frozen=True)
class Shown:
    """An object of a context."""

    id: str
    key: str
    kind: KindName
    data: bytes | None  # None for a photo that is named by its hash
    sha256: str
    box: Box | None = None

    @property
    def upload(self) -> str:
        """Names its pixels as the caller has them."""
        return " ".join(map(str, [self.sha256, *(self.box or ())]))


class Looks:
    def __init__(self, models: Models, database: Database, decoding: Decoding) -> None:
        self._models, self._database, self._decoding = models, database, decoding
        self._lock = threading.Lock()
        self.sources = Counter(memory=0, store=0, computed=0)  # of the looks that calls bring
        self._by_upload: LRUCache[tuple[str, KindName, str], Look] = LRUCache(
            _CACHE_BYTES, lambda look: len(look.content) + len(look.vector) + _ENTRY_OVERHEAD_BYTES
        )

    def cost(self, tenant: str, objects: Sequence[Shown]) -> int:
        """Of `perceive`, in about the time of a Listen. It reads only the images' headers."""
        known = self._cached(tenant, objects)
        new = [o for o in objects if o.kind is KindName.PHOTO and o.data and o.upload not in known]
        return len(new) + sum(map(_pixels, _by_file(new))) // LARGE_PIXELS

    def perceive(self, tenant: str, objects: Sequence[Shown]) -> list[Look]:
        """The objects are all of one kind. Writes nothing to the store."""
        known = self._cached(tenant, objects)
        self.sources["memory"] += len(known)
        forms = self._stored_forms(tenant, [o for o in objects if o.upload not in known])
        size = len(objects) if objects and objects[0].kind is KindName.COLOR else _PHOTOS_AT_ONCE
        while lot := dict(islice(forms, size)):
            known |= self._looks(tenant, objects[0].kind, lot)
        return [known[shown.upload] for shown in objects]

    def context(self, objects: Sequence[Shown], looks: Sequence[Look]) -> Context:
        width = self._models.kinds[kind := looks[0].kind].encoder.dimensions
        embeddings = ObjectEmbeddings.from_rows([look.vector for look in looks], width)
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
        encoder, digests = self._models.kinds[kind].encoder, [shown.digest for shown in objects]
        layout, size = _layout(encoder), WHOLE_ROW if parts else head_bytes(encoder.dimensions)
        with self._database.reading() as connection:
            vectors = Photos(connection, tenant).vectors(layout, digests, size)
        for digest in set(digests) - set(vectors):
            with self._database.reading() as connection:
                content = Photos(connection, tenant).content(digest)
            [vectors[digest]] = encoder.see([content]).rows()
            # It only saves time, and a full disk must still let a session answer.
            with suppress(RefusedError), self._database.writing() as connection:
                Photos(connection, tenant).add_vectors(layout, {digest: vectors[digest]})
        rows = [vectors[digest][:size] for digest in digests]
        embeddings = ObjectEmbeddings.from_rows(rows, encoder.dimensions)
        return Context(kind, embeddings, tuple(shown.key for shown in objects))

    def _cached(self, tenant: str, objects: Sequence[Shown]) -> dict[str, Look]:
        """By upload."""
        keys = [(tenant, shown.kind, shown.upload) for shown in objects]
        with self._lock:
            return {key[2]: self._by_upload[key] for key in keys if key in self._by_upload}

    def _stored_forms(self, tenant: str, objects: Sequence[Shown]) -> Iterator[tuple[str, bytes]]:
        """Each upload's. An unknown hash is refused before any photo is decoded."""
        sent = {shown.upload: shown for shown in objects if shown.data is not None}
        if named := {shown.upload: shown for shown in objects if shown.upload not in sent}:
            with self._database.reading() as connection:
                found = Photos(connection, tenant).uploaded(named)
            if unknown := [shown for upload, shown in named.items() if upload not in found]:
                with about_object(unknown[0].id):
                    message = "no image has that hash; send its bytes"
                    raise RefusedError(Reason.UNKNOWN_IMAGE, message)
            yield from found.items()
        for group in _by_file(list(sent.values())):
            data = group[0].data or b""
            if group[0].kind is KindName.COLOR:
                yield group[0].upload, data
                continue
            checkpoint()
            forms = self._decoding.forms(data, [shown.box for shown in group], _pixels(group))
            for shown, form in zip(group, forms, strict=True):
                if isinstance(form, RefusedError):
                    with about_object(shown.id):
                        raise form
                yield shown.upload, form

    def _looks(self, tenant: str, kind: KindName, forms: dict[str, bytes]) -> dict[str, Look]:
        """By upload, as `forms` are."""
        encoder = self._models.kinds[kind].encoder
        layout, contents = _layout(encoder), {content_digest(c): c for c in forms.values()}
        with self._database.reading() as connection:
            vectors = Photos(connection, tenant).vectors(layout, contents)
        new = {digest: content for digest, content in contents.items() if digest not in vectors}
        self.sources.update(store=len(vectors), computed=len(new))
        if new:
            vectors.update(zip(new, encoder.see(list(new.values())).rows(), strict=True))
        looks = {u: Look(kind, c, layout, vectors[content_digest(c)]) for u, c in forms.items()}
        with self._lock:
            self._by_upload.update({(tenant, kind, u): look for u, look in looks.items()})
        return looks


def _layout(encoder: Encoder) -> str:
    """What the store files rows under. It changes with their layout, so old ones are made anew."""
    return f"{encoder.name}/sights"


def _by_file(objects: Sequence[Shown]) -> list[list[Shown]]:
    groups = defaultdict(list)
    for shown in objects:
        groups[shown.sha256].append(shown)
    return list(groups.values())


def _pixels(group: list[Shown]) -> int:
    with about_object(group[0].id):
        return decoding_cost(group[0].data or b"", whole=any(shown.box for shown in group))
