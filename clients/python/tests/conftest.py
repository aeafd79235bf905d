"""These need only the SDK and pytest. LEXPACT_TEST_ADDRESS names a real server for the rest."""

import asyncio
import inspect
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from lexpact_client import AsyncClient, AsyncSession, Client
from lexpact_client.v1 import lexpact_pb2 as pb
from lexpact_client.v1 import lexpact_pb2_grpc as rpc


class Awaited:
    """Lets one test drive either client."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        async def collect(items):
            return [item async for item in items]

        def call(*arguments, **keywords):
            result = getattr(self._target, name)(*arguments, **keywords)
            if isinstance(result, AsyncSession):
                return Awaited(result)
            return asyncio.run(collect(result) if inspect.isasyncgen(result) else result)

        return call


@pytest.fixture(params=["sync", "async"])
def connect(request):
    clients = []

    def start(address, **options):
        sync = request.param == "sync"
        clients.append(
            Client(address, **options) if sync else Awaited(AsyncClient(address, **options))
        )
        return clients[-1]

    yield start
    for client in clients:
        client.close()


@pytest.fixture
def address():
    return os.environ.get("LEXPACT_TEST_ADDRESS") or pytest.skip("needs LEXPACT_TEST_ADDRESS")


class Recorder(rpc.LexpactServiceServicer):
    """Notes each Listen, and fails as its script says."""

    def __init__(self):
        self.requests, self.headers, self.script = [], [], []
        self.waiting, self.left = threading.Event(), threading.Event()

    def Listen(self, request, context):  # noqa: N802
        self.requests.append(request)
        self.headers.append(dict(context.invocation_metadata()))
        step = self.script.pop(0) if self.script else None
        if step == "hang":
            context.add_callback(self.left.set)
            self.waiting.set()
            self.left.wait(30)
        elif step:
            code, *trailers = step
            context.set_trailing_metadata(trailers)
            context.abort(code, "as scripted")
        return pb.ListenResponse(outcome=pb.OUTCOME_NO_MATCH)


@pytest.fixture
def recorder():
    recording = Recorder()
    server = grpc.server(ThreadPoolExecutor(4), options=[("grpc.max_receive_message_length", -1)])
    rpc.add_LexpactServiceServicer_to_server(recording, server)
    recording.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield recording
    server.stop(0).wait()
