"""A replica's node loses power. That takes a network of the test's own, with the pod's sysctls."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import grpc
import pytest

from helpers import wait_until
from services import chart_proxy, compose_services, name_server, rendered

pytestmark = pytest.mark.ci

HOSTS = LOST, KEPT = "192.0.2.2", "192.0.2.3"
NETWORK = f"""
link set lo up
link add name cable arp off type veth peer name nowhere
link set cable up
link set nowhere up
address add 192.0.2.1/24 dev cable
route add local {LOST} dev lo src 192.0.2.1
route add local {KEPT} dev lo src 192.0.2.1
"""


def sysctls(objects):
    pod = objects["Deployment", "lexpact-proxy"]["spec"]["template"]["spec"]
    return {each["name"]: int(each["value"]) for each in pod["securityContext"]["sysctls"]}


def test_compose_has_the_charts_sysctls():
    assert compose_services()["proxy"]["sysctls"] == sysctls(rendered())


def test_no_call_waits_for_a_replica_that_vanished(tmp_path):
    command = "unshare", "--map-root-user", "--net", sys.executable, __file__, tmp_path
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})


def stand_in(host, held):
    """Answers with its address, or holds the call."""

    def answer(request, context):
        if request == b"hold":
            context.add_callback((ended := threading.Event()).set)
            held.set()
            ended.wait()
        return host.encode()

    methods = {"Who": grpc.unary_unary_rpc_method_handler(answer)}
    handlers = [grpc.method_handlers_generic_handler("t", methods)]
    quiet = [("grpc.http2.bdp_probe", 0)]  # a chance ping would make nginx drop an idle connection
    server = grpc.server(ThreadPoolExecutor(), handlers, options=quiet)
    server.add_insecure_port(f"{host}:50051")
    server.start()
    return server


def lose_a_replica(address, held):
    who = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]).unary_unary("/t/Who")

    def ask(route, request=b""):
        return who.future(request, timeout=45, metadata=[("lexpact-route", route)])

    def find_route():
        with suppress(grpc.RpcError):
            answers = {ask(str(n)).result().decode(): str(n) for n in range(20)}
            return len(answers) == 2 and answers[LOST]

    cut_off = ask(route := wait_until(find_route), b"hold")
    assert held.wait(45)
    assert ask(route).result().decode() == LOST
    time.sleep(1)  # which leaves an idle connection, if the proxy keeps them that long
    subprocess.run(["ip", "route", "delete", "local", LOST, "dev", "lo"], check=True)
    assert ask(route).result().decode() == KEPT
    assert cut_off.code() is grpc.StatusCode.UNAVAILABLE  # which the SDK retries


def main(folder):
    subprocess.run(["ip", "-batch", "-"], input=NETWORK, text=True, check=True)
    for name, value in sysctls(objects := rendered()).items():
        Path("/proc/sys", *name.split(".")).write_text(str(value))
    held = threading.Event()
    servers = [stand_in(host, held) for host in HOSTS]
    try:
        with name_server(folder) as names, chart_proxy(folder, objects, names) as address:
            names.publish_pods(objects, [f"{host}:50051" for host in HOSTS])
            lose_a_replica(address, held)
    finally:
        for server in servers:
            server.stop(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
