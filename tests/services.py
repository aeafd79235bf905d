"""Real servers in processes of their own, on loopback. Their programs must be on the PATH."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from helpers import wait_until

DEPLOY = Path(__file__).parents[1] / "deploy"
CHART = DEPLOY / "helm/lexpact"

_handed_out = set()


def free_port():
    """Below the range of outgoing connections, which could take it while its server restarts."""
    for port in range(20000 + os.getpid() % 10000, 32000):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _handed_out:
            _handed_out.add(port)
            return port
    raise OSError("no free port")


def http_status(url):
    try:
        with urllib.request.urlopen(url, timeout=10) as page:
            return page.status
    except urllib.error.HTTPError as error:
        return error.code
    except OSError:
        return None


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def process(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as running:
        try:
            yield running
        finally:
            running.terminate()
            try:
                running.wait(5)
            except subprocess.TimeoutExpired:
                running.kill()


class Postgres:
    def __init__(self, parent=None):
        self.folder, self.port = Path(tempfile.mkdtemp(dir=parent)), free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._control("initdb", "-o", "-U lexpact -A trust -E UTF8 --no-locale --no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._control("start", "-l", self.folder / "log", "-o", options)

    def crash(self):
        self._control("stop", "-m", "immediate")

    def new_store(self):
        server, name = f"postgresql://lexpact@127.0.0.1:{self.port}", f"s{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def _control(self, *arguments):
        command = ["pg_ctl", "-s", "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self.folder)


class Replica:
    def __init__(self, store, *flags):
        self.store, self.port, self.metrics_port = store, free_port(), free_port()
        self.start(*flags)

    def start(self, *flags):
        places = "--store", self.store, "--port", self.port, "--metrics-port", self.metrics_port
        command = sys.executable, "-m", "lexpact", "serve", "--device=cpu", "--threads=1"
        self.process = subprocess.Popen(list(map(str, (*command, *places, *flags))))

    def is_ready(self):
        assert self.process.poll() is None, "the replica exited"
        return http_status(f"http://127.0.0.1:{self.metrics_port}/readyz") == 200

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(60)


@contextmanager
def nginx(folder, port):
    """`folder` has the three files of its settings."""
    user = ["-g", "user root;"] if os.geteuid() == 0 else []  # or its workers can't read `folder`
    with process("nginx", "-p", folder, "-e", "stderr", "-c", folder / "nginx.conf", *user):
        wait_until(lambda: listens(port), 20)
        yield f"127.0.0.1:{port}"


@contextmanager
def proxy(folder, replicas):
    """The shipped settings, as Compose has them but for the addresses."""
    port = free_port()
    shutil.copy(CHART / "files/nginx.conf", folder)
    listen = (DEPLOY / "compose/listen.conf").read_text().replace("50051", f"127.0.0.1:{port}")
    (folder / "listen.conf").write_text(listen)
    servers = (f"server 127.0.0.1:{replica.port} fail_timeout=1s;\n" for replica in replicas)
    (folder / "replicas.conf").write_text("".join(servers))
    with nginx(folder, port) as address:
        yield address


@contextmanager
def web_server(*command):
    """A program that prints its URL when it is ready."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@contextmanager
def browser_page(url, width=1100):
    """In Chromium. A dialog, a script's error or a request to another host fails the test."""
    from playwright.sync_api import expect, sync_playwright

    faults = []
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--no-proxy-server"]
        )
        page = browser.new_page(viewport={"width": width, "height": 740})
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        yield page
    assert not faults
