"""The chart, the proxy's settings, the dashboard and the alerts, against the real programs."""

import json
import os
import re
import ssl
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from contextlib import ExitStack

import pytest

from helpers import COLORS, issue, teach, wait_until
from lexpact.server.keys import add_key
from lexpact_client import Client, LexpactError, Tls
from services import (
    CHART,
    COMPOSE,
    DEPLOY,
    chart_proxy,
    free_port,
    http_status,
    name_server,
    process,
    rendered,
)

pytestmark = pytest.mark.ci

SECURE = "--set", "tls.secret=certs,tls.mutual=true,tls.serverName=localhost"
EXTRA_ENV = "--set-json", 'extraEnv=[{"name": "LEXPACT_TENANT_RATE", "value": "321"}]'
EVERYTHING = "autoscaling.enabled monitoring.serviceMonitor monitoring.alerts monitoring.dashboard"
VARIANTS = {
    "default": (),
    "everything": (*SECURE, *EXTRA_ENV, *(f"--set={name}=true" for name in EVERYTHING.split())),
    "reused": ("--set", "proxy.sysctls=null,extraEnv=null"),  # as under --reuse-values
    "gpu": ("-f", CHART / "values-gpu.yaml", "--set", "proxy.enabled=false"),
    "sqlite": ("--set", "store.type=sqlite,replicas=1,auth.keysSecret=,auth.mesh=true"),
}


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_the_proto_the_chart_and_the_compose_file_pass_their_linters():
    compose = "docker-compose", "-f", COMPOSE / "compose.yaml", "config"
    charts = (("helm", "lint", "--strict", CHART, *flags) for flags in VARIANTS.values())
    for command in (("buf", "lint"), compose, *charts):
        result = run(*command, cwd=DEPLOY.parent, env=os.environ | {"POSTGRES_PASSWORD": "any"})
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("store.type=sqlite", "one replica"),
        ("store.type=sqlite,replicas=1,autoscaling.enabled=true", "one replica"),
        ("settings.store=sqlite:///x", "sets store itself"),
        ("auth.keysSecret=", "authenticated"),
    ],
)
def test_the_chart_refuses_what_would_be_unsafe(values, cause):
    assert cause in run("helm", "template", CHART, "--set", values).stderr


@pytest.fixture
def kubernetes(tmp_path):
    """Posts an object to a real API server, and gives the status and the reply."""
    tls, (etcd, peers, port) = issue(tmp_path), (free_port() for _ in range(3))
    (tmp_path / "tokens").write_text("token,admin,1,system:masters\n")
    context = ssl.create_default_context(cafile=tls.ca)

    def post(path, body=None):
        headers = {"Authorization": "Bearer token", "Content-Type": "application/json"}
        url = f"https://127.0.0.1:{port}{path}?fieldValidation=Strict"
        request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
        try:
            with urllib.request.urlopen(request, context=context) as reply:
                return reply.status, reply.headers.get("Warning")
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError as error:
            return None, str(error)

    store, quiet = f"http://127.0.0.1:{etcd}", {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    with (
        process(
            "etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}",
            f"--listen-peer-urls=http://127.0.0.1:{peers}", **quiet,
        ),
        process(
            "kube-apiserver", f"--etcd-servers={store}", f"--secure-port={port}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
            f"--tls-cert-file={tls.cert}", f"--tls-private-key-file={tls.key}",
            "--token-auth-file=tokens", "--service-account-issuer=test",
            "--service-account-key-file=tls.key", "--service-account-signing-key-file=tls.key",
            "--disable-admission-plugins=ServiceAccount", **quiet,
        ),
    ):  # fmt: skip
        wait_until(lambda: post("/readyz")[0] == 200, 120)
        yield post


def test_an_api_server_accepts_the_chart_at_the_restricted_level(kubernetes):
    def create(body):
        group, kind = body["apiVersion"], body["kind"].lower()
        plural = f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"
        return kubernetes(
            f"/{'apis' if '/' in group else 'api'}/{group}/namespaces/homes/{plural}", body
        )

    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    assert (
        kubernetes("/api/v1/namespaces", {"metadata": {"name": "homes", "labels": labels}})[0]
        == 201
    )
    for kind in ("ServiceMonitor", "PrometheusRule"):  # stand-ins, which check no field
        plural, schema = (
            f"{kind.lower()}s",
            {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
        )
        version = {
            "name": "v1",
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": schema},
        }
        spec = {"group": "monitoring.coreos.com", "scope": "Namespaced", "versions": [version]}
        definition = {
            "metadata": {"name": f"{plural}.{spec['group']}"},
            "spec": spec | {"names": {"kind": kind, "plural": plural}},
        }
        assert (
            kubernetes("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)[0]
            == 201
        )
        wait_until(lambda p=plural: kubernetes(f"/apis/monitoring.coreos.com/v1/{p}")[0] == 200)

    kinds = set()
    for name, flags in VARIANTS.items():
        for body in rendered(*flags, name=name).values():
            assert create(body) == (201, None)
            kinds.add(body["kind"])
            if body["kind"] == "Deployment":  # the level is enforced on pods
                pod = {"apiVersion": "v1", "kind": "Pod", "spec": body["spec"]["template"]["spec"]}
                assert create(pod | {"metadata": body["metadata"]}) == (201, None)
    assert kinds > {
        "HorizontalPodAutoscaler",
        "NetworkPolicy",
        "PodDisruptionBudget",
        "ServiceMonitor",
    }
    del pod["spec"]["securityContext"]
    assert create(pod | {"metadata": {"name": "unrestricted"}})[0] == 403


@pytest.fixture(scope="module")
def released(postgres, tmp_path_factory):
    """The chart's server and proxy as processes. Only the mounts and the ports are moved."""
    root, port, metrics = tmp_path_factory.mktemp("pod"), free_port(), free_port()
    tls = issue(root / "secrets/tls")
    (root / "secrets/keys").mkdir()
    key = add_key(root / "secrets/keys/keys.toml", "acme", True, "")

    def moved(text):
        text = text.replace("=9090", f"={metrics}").replace("=50051", f"={port}")
        return text.replace("/secrets/", f"{root}/secrets/")

    with ExitStack() as stack:
        objects = rendered(*SECURE, *EXTRA_ENV, "--set", "settings.trial-ttl=1000000")
        names = stack.enter_context(name_server(root))
        names.publish_pods(objects, [f"127.0.0.1:{port}"])
        (container,) = objects["Deployment", "lexpact"]["spec"]["template"]["spec"]["containers"]
        secret = postgres.new_store()
        variables = os.environ | {
            each["name"]: each.get("value", secret) for each in container["env"]
        }
        log = stack.enter_context((root / "log").open("w"))
        command = sys.executable, "-m", "lexpact", *map(moved, container["args"])
        stack.enter_context(process(*command, env=variables, stdout=log, stderr=log))
        probes = [
            container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("liveness", "readiness")
        ]
        wait_until(lambda: http_status(f"http://127.0.0.1:{metrics}{probes[0]}") == 200, 180)
        assert http_status(f"http://127.0.0.1:{metrics}{probes[1]}") == 503  # it isn't warm yet
        wait_until(lambda: http_status(f"http://127.0.0.1:{metrics}{probes[1]}") == 200, 180)
        address = stack.enter_context(chart_proxy(root, objects, names, root / "secrets"))
        with Client(address, api_key=key, tls=tls) as client:
            client.info()  # retried until the proxy has looked the replica up
        yield address, key, tls, metrics, root


def test_the_server_and_proxy_run_as_the_chart_renders_them(released, photos, tmp_path):
    address, key, tls, _, root = released
    with Client(address, api_key=key, tls=tls) as client:
        assert client.info().limits["trial_ttl_seconds"] == 1_000_000
        assert client.info().limits["tenant_calls_per_second"] == 321
        teach(session := client.session("secret-person"), "my secret", photos, "cat")
        session.export_to(tmp_path / "export")
        assert session.import_from(tmp_path / "export", replace=True) == 1
        assert session.listen("my secret", photos).choice == "cat"
    for options in ({"tls": tls}, {"api_key": key, "tls": Tls(tls.ca)}):
        with Client(address, retry_for=0, **options) as stranger, pytest.raises(LexpactError):
            stranger.info()
    log = (root / "log").read_text()
    assert "Ready." in [json.loads(line)["message"] for line in log.splitlines()]
    assert "secret-person" not in log and "my secret" not in log and key not in log


def test_prometheus_scrapes_it_and_runs_every_query(released, tmp_path):
    (address, key, tls, metrics, _), port = released, free_port()
    targets = [{"job_name": "lexpact", "static_configs": [{"targets": [f"127.0.0.1:{metrics}"]}]}]
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(CHART / "files/alerts.yaml")],
        "scrape_configs": targets,
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(settings))

    def ask(path, **values):
        url = f"http://127.0.0.1:{port}/api/v1/{path}?{urllib.parse.urlencode(values)}"
        with urllib.request.urlopen(url) as reply:
            return json.load(reply)["data"]

    def series(query):
        return ask("query", query=query.replace("$__rate_interval", "1m"))["result"]

    with process(
        "prometheus", f"--web.listen-address=127.0.0.1:{port}", "--log.level=warn", cwd=tmp_path
    ):
        with Client(address, api_key=key, tls=tls) as client:
            for _ in range(2):
                teach(client.session("a"), "red", COLORS, "red")
        wait_until(lambda: http_status(f"http://127.0.0.1:{port}/-/ready") == 200)
        wait_until(lambda: series("count_over_time(lexpact_ready[1m]) > 2"))
        panels = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
        assert [
            t["expr"] for panel in panels for t in panel["targets"] if not series(t["expr"])
        ] == []
        (group,) = ask("rules")["groups"]
        for rule in group["rules"]:  # each has data once its threshold is taken off
            assert rule["health"] == "ok"
            assert series(re.sub(r"^absent| (>|==) [\d.]+$", "", rule["query"])), rule["name"]
        second = 'lexpact_trials_total{role="listen",repetition="2",understood="true"}'
        assert series(second)[0]["value"][1] == "1"
