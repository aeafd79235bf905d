import array
import hashlib
import importlib.util
import io
import random
from types import SimpleNamespace

import pytest
from grpc import StatusCode

from lexpact_client import Color, InvalidArgumentError, Object, in_frame

UNKNOWN = (StatusCode.FAILED_PRECONDITION, ("lexpact-error-reason", "ERROR_REASON_UNKNOWN_IMAGE"))
LARGE = b"P6 2000 1000 255\n" + random.Random(0).randbytes(6_000_000)
HAS_PILLOW = importlib.util.find_spec("PIL") is not None


@pytest.fixture
def send(connect, recorder):
    session = connect(recorder.address).session("a")

    def listen(objects):
        session.listen("it", objects)
        return recorder.requests[-1]

    return listen


def test_a_photo_is_uploaded_once_and_again_if_the_server_has_lost_it(send, recorder):
    catalogue = {"a": b"first", "b": io.BytesIO(b"second"), "twin": b"first"}
    assert send(catalogue).frames == [b"first", b"second"]
    request = send(catalogue | {"c": b"third"})
    assert request.frames == [b"third"]
    assert request.objects[1].image_sha256 == hashlib.sha256(b"second").hexdigest()
    recorder.script = [UNKNOWN]
    assert send(catalogue).frames == [b"first", b"second"]
    assert recorder.requests[-1].request_id == recorder.requests[-2].request_id


def test_a_file_that_has_changed_is_uploaded_again(send, tmp_path):
    for content in (b"one", b"two"):
        (tmp_path / "photo").write_bytes(content)
        assert send({"a": tmp_path / "photo"}).frames == [content]


def test_a_frame_is_sent_once(send):
    request = send(in_frame(b"frame", {"a": (0, 1, 20, 30), "b": [5, 5, 9, 9]}))
    assert request.frames == [b"frame"]
    assert [(o.WhichOneof("appearance"), o.box.bottom) for o in request.objects] == [
        ("frame", 30),
        ("frame", 9),
    ]
    assert send(in_frame(b"frame", {"new": (0, 0, 8, 8)})).frames == [b"frame"]


@pytest.mark.parametrize("boxes", [0, 2, 64])
def test_a_large_photo_is_shrunk_where_pillow_is_installed(send, boxes):
    objects = in_frame(LARGE, {str(n): (n, 0, 900 + n, 900) for n in range(boxes)}) or {"a": LARGE}
    sent = sum(map(len, send(objects).frames))
    assert sent < len(LARGE) / 4 if HAS_PILLOW and boxes < 64 else sent == len(LARGE)
    assert not send(objects).frames


def test_an_array_needs_no_pillow(send):
    np = pytest.importorskip("numpy")
    pixels = np.array([[[1, 2, 3], [4, 5, 6]]], np.uint8)
    request = send({"rgb": pixels, "bgr": Object(pixels, bgr=True), "grey": pixels[..., 0] / 255})
    assert request.frames == [
        b"P6 2 1 255\n\1\2\3\4\5\6",
        b"P6 2 1 255\n\3\2\1\6\5\4",
        b"P5 2 1 255\n\1\4",
    ]
    for bad, cause in ((np.zeros((3, 9, 9)), "shape"), (pixels * 1.0, "0 to 1")):
        with pytest.raises(ValueError, match=f"object 'odd'.*{cause}"):
            send({"odd": bad})


def test_a_ros_file_needs_no_numpy(send):
    message = SimpleNamespace(format="jpeg", data=array.array("B", b"one"))
    assert send({"a": message, "b": array.array("B", b"two")}).frames == [b"one", b"two"]


def test_a_ros_image_needs_no_pillow(send):
    pytest.importorskip("numpy")
    size = {"height": 2, "width": 1, "step": 3, "is_bigendian": 1}
    message = SimpleNamespace(encoding="mono16", data=b"\3\xff_\0\4_", **size)
    assert send({"a": message}).frames == [b"P5 1 2 255\n\xff\1"]


def test_an_odd_pil_image_is_made_plain(send):
    image = pytest.importorskip("PIL.Image")
    for odd in (image.new("RGBA", (2, 2), (255, 255, 255, 0)), image.new("I;16", (2, 2), 1023)):
        (sent,) = send({"odd": odd}).frames
        assert image.open(io.BytesIO(sent)).convert("RGBA").getpixel((0, 0)) == (255,) * 4


def test_a_lone_surrogate_is_named(send):
    with pytest.raises(InvalidArgumentError, match=r"object 'odd'.*key.*surrogate"):
        send({"odd": Object(b"photo", key="\ud800")})


def test_an_image_too_large_to_send_is_named(send):
    with pytest.raises(InvalidArgumentError, match=r"object 'huge'.*64 MiB"):
        send({"small": b"fine", "huge": b"P5 9000 9000 255\n" + bytes(81_000_000)})


def test_a_truncated_pil_image_is_named(send):
    picture = pytest.importorskip("PIL.Image").open(io.BytesIO(LARGE[:9000]))
    with pytest.raises(ValueError, match=r"object 'cut'.*damaged"):
        send({"cut": picture})


def test_a_wrong_object_is_named(send):
    for bad, cause in (
        (None, "NoneType"),
        (io.StringIO(), "rb"),
        (Object(b"a", bgr=True), "arrays"),
    ):
        with pytest.raises((TypeError, ValueError), match=f"object 'odd'.*{cause}"):
            send({"odd": bad})
    with pytest.raises(ValueError, match="no box"):
        Object(Color.hex("123"), box=(0, 0, 9, 9))
