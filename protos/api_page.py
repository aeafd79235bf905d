"""Prints docs/api.md, from the proto's definitions and comments."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from grpc_tools import protoc

_PROTO = "lexpact/v1/lexpact.proto"
# A comment's path is made of the numbers of descriptor.proto's fields.
_MESSAGES, _ENUMS, _SERVICES, _SYNTAX, _MEMBERS = 4, 5, 6, 12, 2


def page() -> Iterator[str]:
    proto = _compiled()
    comments = {tuple(at.path): at.leading_comments for at in proto.source_code_info.location}

    def about(*path: int) -> str:
        return " ".join(comments[path].split())

    yield "# The gRPC API\n"
    yield f"`./dev stubs` generates this page from [the proto](../protos/{_PROTO}), which is the"
    yield f"whole contract. The service is `{proto.package}.{proto.service[0].name}`.\n"
    for paragraph in comments[(_SYNTAX,)].split("\n\n")[1:]:
        title, _, text = " ".join(paragraph.split()).partition(". ")
        yield f"**{title}.** {text}\n"
    yield "## Calls\n\n| RPC | Takes | Gives | Does |\n|---|---|---|---|"
    for number, rpc in enumerate(proto.service[0].method):
        takes = "a stream of " * rpc.client_streaming + _link(rpc.input_type)
        gives = "a stream of " * rpc.server_streaming + _link(rpc.output_type)
        yield f"| `{rpc.name}` | {takes} | {gives} | {about(_SERVICES, 0, _MEMBERS, number)} |"
    yield "\n## Messages"
    for place, message in enumerate(proto.message_type):
        yield f"\n### {message.name}\n\n{about(_MESSAGES, place)}"
        if message.field:
            yield "\n| Field | Type | Meaning |\n|---|---|---|"
        for number, field in enumerate(message.field):
            meaning = about(_MESSAGES, place, _MEMBERS, number)
            yield f"| `{field.name}` | {_type(field, message)} | {meaning} |"
    yield "\n## Enums"
    for place, enum in enumerate(proto.enum_type):
        yield f"\n### {enum.name}\n\n{about(_ENUMS, place)}\n\n| Value | Meaning |\n|---|---|"
        for number, value in enumerate(enum.value):
            yield f"| `{value.name}` | {about(_ENUMS, place, _MEMBERS, number)} |"


def _compiled() -> FileDescriptorProto:
    includes = [f"-I{Path(__file__).parent}", f"-I{files('grpc_tools') / '_proto'}"]
    with TemporaryDirectory() as folder:
        out = Path(folder) / "descriptors"
        if protoc.main(["protoc", *includes, "--include_source_info", f"-o{out}", _PROTO]):
            raise SystemExit("The proto doesn't compile.")
        return FileDescriptorSet.FromString(out.read_bytes()).file[0]


def _type(field: Field, message: Any) -> str:
    name = _link(field.type_name) or Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    if field.proto3_optional:
        return f"optional {name}"
    if field.HasField("oneof_index"):
        return f"{name}, one of `{message.oneof_decl[field.oneof_index].name}`"
    return f"repeated {name}" if field.label == Field.LABEL_REPEATED else name


def _link(full_name: str) -> str:
    name = full_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})" if full_name.startswith(".lexpact") else name


if __name__ == "__main__":
    print(*page(), sep="\n")
