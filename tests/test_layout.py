import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import lexpact
import lexpact_client
from lexpact import limits
from lexpact.agent.belief import Doubt
from lexpact.errors import Reason
from lexpact.perception.photos import STORED_SIDE
from lexpact.prior_files import SHIPPED
from lexpact.server.statuses import STATUS_OF
from lexpact_client import limits as sdk_limits
from lexpact_client.v1 import lexpact_pb2 as pb

SOURCE = Path(lexpact.__file__).parent
ROOT = Path(__file__).parents[1]
PROTO = (ROOT / "protos/lexpact/v1/lexpact.proto").read_text()
LEAVES = {"model", "pragmatics", "language", "perception"}
MAY_IMPORT = {leaf: set() for leaf in LEAVES} | {
    "agent": LEAVES,
    "store": {"perception"},
    "runtime": LEAVES | {"agent", "store"},
    "calls": LEAVES | {"agent", "store", "runtime"},
    "server": LEAVES | {"agent", "store", "runtime", "calls"},
    "games": LEAVES,
    "training": LEAVES | {"games"},
    "bench": LEAVES | {"games", "training", "agent", "store", "server"},
}


@pytest.mark.parametrize("package", sorted(MAY_IMPORT))
def test_imports_run_one_way(package):
    modules = {
        f"{node.module}.{alias.name}"
        for path in (SOURCE / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    used = {module.split(".")[1] for module in modules if module.startswith("lexpact.")}
    assert used & {*MAY_IMPORT, "cli"} <= MAY_IMPORT[package] | {package}
    if package != "bench":
        of_sdk = {m.split(".")[1] for m in modules if m.startswith("lexpact_client")}
        assert of_sdk <= {"v1", "levels"}
    assert package == "store" or not any(module.startswith("sqlalchemy") for module in modules)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("lexpact_client", "torch numpy PIL lexpact"),
        ("lexpact.cli.main", "torch"),
        ("lexpact.runtime.scheduler", "torch"),
        ("lexpact.perception.decoding_process", "torch grpc"),
        ("lexpact.agent.agent", "spacy onnxruntime transformers"),
    ],
)
def test_light_modules_stay_light(module, unwanted):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not set(unwanted.split()) & set(loaded)


def test_the_proto_gives_every_reason_with_its_status():
    assert {f"ERROR_REASON_{r.name}" for r in Reason} == set(pb.ErrorReason.keys()[1:])
    lines = [line.strip() for line in PROTO.splitlines()]
    for reason in Reason:
        place = next(
            i for i, line in enumerate(lines) if line.startswith(f"ERROR_REASON_{reason.name} ")
        )
        assert lines[place - 1].startswith(f"// {STATUS_OF[reason].name}.")


def test_the_server_the_proto_and_the_sdk_have_the_same_doubts():
    assert [f"DOUBT_{doubt}" for doubt in Doubt] == pb.Doubt.keys()[1:]
    assert [*Doubt] == [*lexpact_client.Doubt]


def test_the_sdk_and_the_server_agree_on_the_limits():
    ours = sdk_limits.MAX_MESSAGE_BYTES, sdk_limits.MAX_PIXELS, sdk_limits.STORED_SIDE
    assert ours == (limits.MAX_MESSAGE_BYTES, limits.MAX_IMAGE_PIXELS, STORED_SIDE)


def test_the_playground_knows_only_the_sdk():
    sources = [path.read_text() for path in (ROOT / "clients/playground").rglob("*.py")]
    assert sources and not any(
        re.search(r"(from|import) (lexpact|grpc)\b", text) for text in sources
    )


def test_the_api_page_is_the_protos():
    page = subprocess.check_output([sys.executable, ROOT / "protos/api_page.py"], text=True)
    assert page == (ROOT / "docs/api.md").read_text(), "run ./dev stubs"


def test_the_docs_links_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(
            r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                file,
                anchor,
            )


def test_the_shipped_priors_are_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) <= 45_000_000
