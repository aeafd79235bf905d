import os
import uuid
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

# As the command sets them, before torch and ONNX Runtime load.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import pytest
from hypothesis import settings

# The fixtures import what they need, so that test_cuda.py runs where little is installed.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def photos():
    folder = Path(files("skimage")) / "data"
    return {
        "cat": folder / "chelsea.png",
        "coffee": folder / "coffee.png",
        "motorcycle": folder / "motorcycle_left.png",
        "astronaut": folder / "astronaut.png",
    }


@pytest.fixture(scope="session")
def scenes(photos):
    """Which get captions, where `photos` are taken for single things."""
    others = {"man": "camera.png", "rocket": "rocket.jpg", "astronaut": "astronaut.png"}
    return {name: photos["cat"].with_name(file) for name, file in others.items()}


@pytest.fixture(scope="session")
def loaded():
    from lexpact.server.loading import load
    from lexpact.server.settings import Settings

    return load(Settings(device="cpu"))


@pytest.fixture(scope="session")
def serve(loaded):
    """Starts a real server on a store, with the models that all tests share."""
    from helpers import store_url
    from lexpact.server.server import running_server
    from lexpact.server.settings import Settings
    from lexpact_client import Client

    @contextmanager
    def start(store, retry_for=0, **options):
        options.setdefault("batching", False)  # so that equal logs give equal answers
        chosen = Settings(store=store_url(store), port=0, metrics_port=0, **options)
        with (
            running_server(chosen, loaded) as addresses,
            Client(addresses.grpc, retry_for=retry_for) as client,
        ):
            client.addresses, client.store = addresses, store
            yield client

    return start


@pytest.fixture(scope="session")
def postgres():
    from services import Postgres

    with closing(Postgres()) as running:
        yield running


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    from services import PgBouncer

    with closing(PgBouncer(postgres)) as running:
        yield running


@pytest.fixture(
    params=["sqlite", *(pytest.param(n, marks=pytest.mark.ci) for n in ("postgres", "pgbouncer"))]
)
def store(request, tmp_path):
    """An empty store of each kind: a file's path, or a URL."""
    if request.param == "sqlite":
        return tmp_path / "store.db"
    return request.getfixturevalue(request.param).new_store()


@pytest.fixture(scope="session")
def client(serve, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("default") / "store.db") as running:
        yield running


@pytest.fixture(scope="session")
def stub(client):
    """The same server, without the SDK."""
    import grpc

    from lexpact_client.v1.lexpact_pb2_grpc import LexpactServiceStub

    with grpc.insecure_channel(client.addresses.grpc) as channel:
        yield LexpactServiceStub(channel)


@pytest.fixture(scope="session")
def paper_client(serve, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("paper") / "store.db", preset="paper") as running:
        yield running


@pytest.fixture
def session(client):
    return client.session(str(uuid.uuid4()))


@pytest.fixture(params=["client", "paper_client"], ids=["default", "paper"])
def either_session(request):
    """A new session under each preset."""
    return request.getfixturevalue(request.param).session(str(uuid.uuid4()))


@pytest.fixture(scope="session")
def data():
    return Path(os.environ["LEXPACT_TEST_DATA"])
