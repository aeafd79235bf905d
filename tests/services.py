"""Real servers in processes of their own, on loopback. Their programs must be on the PATH."""

import itertools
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
import yaml

from helpers import wait_until

DEPLOY = Path(__file__).parents[1] / "deploy"
CHART, COMPOSE = DEPLOY / "helm/lexpact", DEPLOY / "compose"
NOBODY = "nobody" if os.geteuid() == 0 else None  # the database servers refuse to run as root

_handed_out = set()


def free_port():
    """Below the range of outgoing connections, which could take it while its server restarts."""
    # Workers have neighbouring pids, and a server may take seconds to bind the port that it got.
    first = 20000 + os.getpid() % 40 * 300
    for port in range(first, first + 300):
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


def listens(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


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


def unprivileged_folder(parent=None):
    folder = Path(tempfile.mkdtemp(dir=parent))
    if NOBODY:
        shutil.chown(folder, NOBODY)
    return folder


class Postgres:
    def __init__(self, parent=None, standby_of=None):
        self.folder, self.port = unprivileged_folder(parent), free_port()
        if standby_of:
            self._command("pg_basebackup", "-d", standby_of.url, "-R", "-c", "fast", "--no-sync")
        else:
            self._control("initdb", "-o", "-U lexpact -A trust -E UTF8 --no-locale --no-sync")
        self.start()

    @property
    def url(self):
        return f"postgresql://lexpact@127.0.0.1:{self.port}"

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._control("start", "-l", self.folder / "log", "-o", options)

    def crash(self):
        self._control("stop", "-m", "immediate")

    def promote(self):
        self._control("promote")

    def run(self, statement):
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            result = connection.execute(statement)
            return [row[0] for row in result] if result.description else []

    def set(self, name, value):
        self.run(f"ALTER SYSTEM SET {name} = '{value}'")
        self._control("reload")

    def new_store(self):
        name = f"s{uuid.uuid4().hex}"
        self.run(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def close(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def _control(self, *arguments):
        self._command("pg_ctl", "-s", *arguments)

    def _command(self, program, *arguments):
        command = [program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=NOBODY, cwd=self.folder)


class PgBouncer:
    """In transaction mode, handing its few connections round."""

    def __init__(self, postgres):
        self._postgres, self.folder, self.port = postgres, unprivileged_folder(), free_port()
        (self.folder / "users").write_text('"lexpact" ""\n')
        settings = f"""[databases]
            * = host=127.0.0.1 port={postgres.port}
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = {self.port}
            unix_socket_dir =
            auth_type = trust
            auth_file = users
            pool_mode = transaction
            default_pool_size = 3
            server_round_robin = 1
            server_idle_timeout = 2
        """
        (self.folder / "pgbouncer.ini").write_text("\n".join(map(str.strip, settings.splitlines())))
        self._process = subprocess.Popen(
            ["pgbouncer", "-q", "pgbouncer.ini"], user=NOBODY, cwd=self.folder
        )
        wait_until(lambda: listens(self.port))

    def new_store(self):
        return self._postgres.new_store().replace(f":{self._postgres.port}/", f":{self.port}/")

    def close(self):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder)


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


def rendered(*flags, name="lexpact"):
    """The chart's objects, by kind and name."""
    command = "helm", "template", name, CHART, "--namespace", "homes", *flags
    objects = filter(None, yaml.safe_load_all(subprocess.check_output(command)))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def compose_services():
    return yaml.safe_load((COMPOSE / "compose.yaml").read_text())["services"]


class Names:
    """The records that a CoreDNS serves."""

    def __init__(self, folder, host):
        self.host, self.port = host, free_port()
        self._zone, self._serials = folder / "zone", itertools.count(1)
        self.publish([])

    def publish(self, records):
        start = f". SOA dns. admin. {next(self._serials)} 60 60 60 30"
        (draft := self._zone.with_suffix(".new")).write_text(
            "\n".join(["$TTL 30", start, *records])
        )
        draft.replace(self._zone)

    def publish_pods(self, objects, ready):
        """As a cluster's CoreDNS answers for the chart's headless Service, given `host:port`s."""
        service = objects["Service", "lexpact-replicas"]["spec"]
        assert service["clusterIP"] == "None" and not service.get("publishNotReadyAddresses")
        (port_name,) = (each["name"] for each in service["ports"] if each["targetPort"] == "grpc")
        name, records = "lexpact-replicas.homes.svc.cluster.local.", []
        for host, port in (address.split(":") for address in ready):
            pod = f"{host.replace('.', '-')}.{name}"
            place = f"_{port_name}._tcp.{name} SRV 0 {100 // len(ready)} {port} {pod}"
            records += [f"{name} A {host}", f"{pod} A {host}", place]
        self.publish(records)


@contextmanager
def name_server(folder, host="127.0.0.1"):
    names = Names(folder, host)
    plugins = f"bind {host}", "loadbalance", "file zone {", "reload 100ms", "}"
    (folder / "Corefile").write_text("\n".join([f".:{names.port} {{", *plugins, "}"]))
    with process("coredns", cwd=folder, stdout=subprocess.DEVNULL):
        wait_until(lambda: listens(names.port, host))
        yield names


@contextmanager
def nginx(folder, command, files, moves):
    """Runs a proxy's container as a process. Only its paths and ports are moved."""
    port = free_port()
    folder.mkdir(exist_ok=True)
    moves = moves | {"/etc/lexpact": folder, "/tmp": folder}
    moves["listen 50051"] = f"listen 127.0.0.1:{port}"
    if os.geteuid() == 0:  # or its workers can't read `folder`
        moves["daemon off;"] = "daemon off; user root;"

    def moved(text):
        return re.sub("|".join(map(re.escape, moves)), lambda old: str(moves[old[0]]), text)

    for name, text in files.items():
        (folder / name).write_text(moved(text))
    with process(*map(moved, command)):
        wait_until(lambda: listens(port), 20)
        yield f"127.0.0.1:{port}"


def chart_proxy(folder, objects, names, secrets=None):
    (container,) = objects["Deployment", "lexpact-proxy"]["spec"]["template"]["spec"]["containers"]
    servers = f"search svc.cluster.local\nnameserver {names.host}\nnameserver 127.0.0.99\n"
    files = objects["ConfigMap", "lexpact-proxy"]["data"] | {"resolv.conf": servers}
    moves = {
        "/etc/resolv.conf": folder / "resolv.conf",
        " valid=": f":{names.port} valid=",
        "/secrets": secrets,
    }
    return nginx(folder, container["command"], files, moves)


def compose_proxy(folder, moves, replaced_files=()):
    service = compose_services()["proxy"]
    mounts = (volume.split(":") for volume in service["volumes"])
    files = {Path(target).name: (COMPOSE / source).read_text() for source, target, _ in mounts}
    return nginx(folder, service["command"], files | dict(replaced_files), moves)


def proxy(folder, replicas):
    """Compose's proxy, with addresses for names."""
    servers = (f"server 127.0.0.1:{replica.port} fail_timeout=1s;\n" for replica in replicas)
    return compose_proxy(folder, {}, {"replicas.conf": "".join(servers)})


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
