import io
import json
import subprocess
import sys
import tarfile
import time
import urllib.request
from pathlib import Path

import grpc
import pytest
import sqlalchemy as sql
import torch
import trustme
from hypothesis import strategies as st
from PIL import Image

from lexpact.model.decoder import random_weights
from lexpact.model.prior import Prior
from lexpact.perception.colors import RGB, color_bytes
from lexpact.store.schema import metadata
from lexpact_client import Color, Tls

FIXTURES = Path(__file__).with_name("fixtures")
COLORS = {"teal": Color.hsl(180, 60, 50), "red": Color.hsl(0, 85, 50), "sun": Color.hsl(55, 90, 50)}
PIECES = "get me |please |, thanks|. |not |the |no|red |🙏|💊|zorvx |我的|\u0301|\n|?|it ".split(
    "|"
)
MESSAGES = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=40).map("".join)


def teach(session, name, objects, target):
    heard = session.listen(name, objects)
    session.feedback(heard, target=target)
    return heard


def chances(session, text, objects):
    return session.listen(text, objects, record=False).probabilities


def refusal(rpc, request):
    """The reason and the message with which a raw call fails."""
    with pytest.raises(grpc.RpcError) as caught:
        rpc(request)
    reason = dict(caught.value.trailing_metadata())["lexpact-error-reason"]
    return reason.removeprefix("ERROR_REASON_"), caught.value.details()


def metric(client, name):
    with urllib.request.urlopen(client.addresses.metrics) as page:
        return next(float(line.split()[1]) for line in page if line.split()[0] == name.encode())


def wait_until(condition, patience=60):
    give_up_at = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < give_up_at, "It never happened."
        time.sleep(0.05)
    return found


def store_url(store):
    return f"sqlite:///{store}" if isinstance(store, Path) else store


def engine_of(store):
    url = store_url(store).replace("postgresql:", "postgresql+psycopg:")
    return sql.create_engine(url, poolclass=sql.NullPool)


def query(store, statement, **values):
    with engine_of(store).begin() as connection:
        result = connection.execute(sql.text(statement), values)
        return list(map(tuple, result)) if result.returns_rows else []


def event_types(store, session):
    statement = """SELECT type FROM events JOIN sessions USING (tenant, log_id)
        WHERE session_id = :id ORDER BY number"""
    return [kind for (kind,) in query(store, statement, id=session.id)]


def row_counts(store):
    """Snapshots aside, which other sessions' background work may add at any time."""
    tables = [name for name in metadata.tables if name != "snapshots"]
    counts = ", ".join(f"(SELECT count(*) FROM {name})" for name in tables)
    return dict(zip(tables, query(store, f"SELECT {counts}")[0], strict=True))


def long_export(folder, trials):
    """Of colours. The first trial, "trial-0", names the teal one "my zorvex"."""
    objects = [
        {"id": name, "key": "", "look": RGB.unpack(color_bytes(*vars(color).values()))}
        for name, color in COLORS.items()
    ]
    lines = [{"line": "header", "lexpact_export": 2}]
    for n in range(trials):
        words, target = (f"shade {n}", 1 + n % 2) if n else ("my zorvex", 0)
        both = {"trial_id": f"trial-{n}", "created_at": n}
        trial = {"role": "listen", "utterance": words, "objects": objects, "expires_at": n}
        event = {"type": "outcome", "phrases": [words], "seed": n, "encoder": "", "spoken": None}
        lines.append({"line": "trial", "target": None, **both, **trial})
        lines.append(
            {"line": "event", "target": target, "excluded": [], "undone": [], **both, **event}
        )
    lines.append({"line": "end", "events": trials})
    (folder / "long.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "long.jsonl"


def issue(folder):
    """A new CA and a certificate from it, for a server or a client, as in a TLS Secret."""
    folder.mkdir(parents=True, exist_ok=True)
    authority, files = trustme.CA(), Tls(folder / "ca.crt", folder / "tls.crt", folder / "tls.key")
    leaf = authority.issue_cert("localhost", "127.0.0.1")
    authority.cert_pem.write_to_path(files.ca)
    leaf.cert_chain_pems[0].write_to_path(files.cert)
    leaf.private_key_pem.write_to_path(files.key)
    return files


def encoded(picture, file_format="PNG", **options):
    saved = io.BytesIO()
    picture.save(saved, file_format, **options)
    return saved.getvalue()


def another_view(path):
    """The same thing, framed a little differently."""
    picture = Image.open(path).convert("RGB")
    width, height = picture.size
    return encoded(picture.crop((width // 12, height // 15, width, height)), "JPEG")


def lexpact(*arguments, **options):
    command = [sys.executable, "-m", "lexpact", *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options
    )


def release_archive(folder, into):
    """Unpacks a folder of the release."""
    command = "git", "archive", f"5156fc0:{folder}"
    archive = subprocess.run(command, cwd=FIXTURES.parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip("this copy of the repository lacks the release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(into, filter="data")


def tiny_prior(seed, vocabulary=7):
    torch.manual_seed(seed)
    weights = random_weights(vocabulary, embedding=5, features=4, hidden=6)
    tensors = {f"decoder.{name}": 3 * w + 0.3 * torch.randn_like(w) for name, w in weights.items()}
    captions = torch.randint(1, vocabulary, (9, 5)) * (torch.arange(5) < torch.randint(5, (9, 1)))
    tensors |= {
        "feature_scale": torch.tensor(1.0),
        "center": torch.zeros(8),
        "adapter": torch.randn(4, 8),
        "pool_vectors": torch.randn(9, 8),
        "pool_captions": captions,
    }
    prior = Prior(tensors, torch.device("cpu"))
    prior.precision = torch.float32  # whatever the CPU has, since tests compare it with float64
    return prior


def thumbnails(photos):
    """Small enough to keep in a fixture."""
    return {
        name: encoded(Image.open(photos[name]).convert("RGB").resize((96, 72)))
        for name in ("cat", "coffee")
    }
