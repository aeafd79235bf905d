"""Photos as people save them and as robots have them, through raw gRPC and through the SDK."""

import hashlib
import io
import random
import uuid

import grpc
import numpy as np
import pytest
from PIL import Image, ImageCms
from pillow_heif import from_pillow

from helpers import COLORS, chances, encoded, refusal, row_counts, thumbnails
from lexpact.server.keys import add_key
from lexpact_client import Client, InvalidArgumentError, Object, in_frame
from lexpact_client.v1 import lexpact_pb2 as pb

TURNS = {
    2: 0,
    3: 3,
    4: 1,
    5: 5,
    6: 2,
    7: 6,
    8: 4,
}  # EXIF orientation -> the Transpose that it undoes


def heic(picture, **options):
    from_pillow(picture).save(saved := io.BytesIO(), quality=70, **options)
    return saved.getvalue()


def turned(picture, orientation, file_format="JPEG"):
    exif = Image.Exif()
    exif[0x0112] = orientation
    sideways = picture.transpose(TURNS[orientation])
    if file_format == "HEIC":
        return heic(sideways, exif=exif.tobytes())
    return encoded(sideways, file_format, exif=exif)


def with_red_and_blue_swapped(picture):
    """In a colour space whose profile says so."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    return encoded(Image.merge("RGB", picture.split()[::-1]), icc_profile=profile)


def framed(picture, mode, background):
    canvas = Image.new(mode, picture.size, background)
    canvas.paste(picture.crop(box := (60, 40, picture.width - 60, picture.height - 40)), box)
    return canvas


def grey(picture):
    return picture.convert("L").convert("RGB")


def deep(picture, dtype, white):
    return Image.fromarray((np.asarray(picture.convert("L")) * (white / 255)).astype(dtype))


def series(picture, file_format):
    rest = [Image.new("RGB", picture.size, "blue")]
    return encoded(picture, file_format, save_all=True, append_images=rest)


def same(picture):
    return picture


# Each kind: how it is saved, and what its plain copy shows.
KINDS = {
    **{f"orientation {n}": (lambda p, n=n: turned(p, n), same) for n in TURNS},
    **{f"turned {f}": (lambda p, f=f: turned(p, 6, f), same) for f in ("HEIC", "TIFF", "WEBP")},
    **{f: (lambda p, f=f: encoded(p, f), same) for f in ("AVIF", "BMP", "PPM", "TIFF", "WEBP")},
    **{
        f"frames in {f}": (lambda p, f=f: series(p, f), same) for f in ("GIF", "MPO", "PNG", "WEBP")
    },
    "HEIC": (heic, same),
    "CMYK JPEG": (lambda p: encoded(p.convert("CMYK"), "JPEG", quality=95), same),
    "CMYK TIFF": (lambda p: encoded(p.convert("CMYK"), "TIFF"), same),
    "colour profile": (with_red_and_blue_swapped, same),
    "grey": (lambda p: encoded(p.convert("L"), "JPEG", quality=95), grey),
    "palette": (lambda p: encoded(p.quantize()), same),
    "16-bit PNG": (lambda p: encoded(deep(p, np.uint16, 65535)), grey),
    "10 bits in a 16-bit PNG": (lambda p: encoded(deep(p, np.uint16, 1023)), grey),
    "alpha 0 everywhere": (
        lambda p: encoded(Image.merge("RGBA", [*p.split(), Image.new("L", p.size)])),
        lambda p: p,
    ),
    "16-bit TIFF": (lambda p: encoded(deep(p, ">u2", 65535), "TIFF"), grey),
    "float TIFF": (lambda p: encoded(deep(p, np.float32, 1), "TIFF"), grey),
    "alpha": (lambda p: encoded(framed(p, "RGBA", 0)), lambda p: framed(p, "RGB", "white")),
    "transparent colour": (
        lambda p: encoded(framed(p, "RGB", "lime"), transparency=(0, 255, 0)),
        lambda p: framed(p, "RGB", "white"),
    ),
    "50 megapixels": (lambda p: turned(p.resize((8700, 5800), Image.BILINEAR), 6), same),
}


@pytest.fixture(scope="module")
def cat(photos):
    return Image.open(photos["cat"]).convert("RGB").resize((750, 500))


@pytest.fixture(scope="module")
def shelf(photos):
    """A frame, and the box of each thing in it."""
    frame, boxes = Image.new("RGB", (1500, 500), "gray"), {}
    for place, name in enumerate(("cat", "coffee", "motorcycle")):
        boxes[name] = (500 * place + 10, 50 * place, 500 * place + 490, 50 * place + 360)
        frame.paste(Image.open(photos[name]).resize((480, 360)), boxes[name])
    return frame, boxes


def stored(client, view):
    """What the server keeps of an object."""
    (session := client.session(str(uuid.uuid4()))).teach("it", view)
    return session.pacts(photos=True).items[0].appearance


def stored_raw(client, stub, **view):
    name = str(uuid.uuid4())
    stub.Teach(pb.TeachRequest(session_id=name, name="it", views=[pb.Object(**view)]))
    return client.session(name).pacts(photos=True).items[0].appearance


def difference(first, second):
    first, second = (np.asarray(Image.open(io.BytesIO(data)), float) for data in (first, second))
    return np.abs(first - second).mean()


def box_of(edges):
    return pb.Box(**dict(zip(("left", "top", "right", "bottom"), edges, strict=True)))


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_a_photo_gives_what_its_plain_copy_gives(client, stub, session, cat, photos, kind):
    save, show = KINDS[kind]
    data, plain = save(cat), encoded(show(cat))
    kept = stored_raw(client, stub, image=data)
    assert difference(kept, stored_raw(client, stub, image=plain)) < 3
    assert stored(client, data) == kept  # though the SDK shrinks the larger ones

    objects = {"it": data, "plain": plain, "other": photos["coffee"].read_bytes()}
    messages = [pb.Object(id=name, image=image) for name, image in objects.items()]
    raw = stub.Listen(pb.ListenRequest(session_id=session.id, utterance="a cat", objects=messages))
    heard = chances(session, "a cat", objects)
    assert heard == {candidate.id: candidate.probability for candidate in raw.candidates}
    assert 0.3 < heard["it"] < 0.7 and heard["other"] < 0.01


def test_every_way_to_hold_an_image_gives_the_same_photo(client, cat, tmp_path):
    cat.save(path := tmp_path / "cat.png")
    pixels, expected = np.asarray(cat), stored(client, path)
    sideways = Image.open(io.BytesIO(turned(cat, 6, "PNG")))
    with path.open("rb") as file:
        ways = (
            str(path), file, file, io.BytesIO(path.read_bytes()), bytearray(path.read_bytes()),
            cat, cat.convert("RGBA"), sideways, pixels, np.asfortranarray(pixels), pixels / 255,
            pixels.astype(np.uint16) * 257, pixels.astype(int), np.asarray(cat.convert("RGBA")),
            Object(pixels[..., ::-1], bgr=True),
            Object(np.asarray(cat.convert("RGBA"))[..., [2, 1, 0, 3]], bgr=True),
        )  # fmt: skip
        assert [stored(client, way) == expected for way in ways] == [True] * len(ways)
    assert sideways.size == cat.size[::-1]  # the caller's image is left alone
    assert difference(stored(client, pixels[..., ::-1]), expected) > 20


def test_boxes_give_what_crops_give(client, stub, session, shelf):
    frame, boxes = shelf
    crops = {name: encoded(frame.crop(box)) for name, box in boxes.items()}
    expected = chances(session, "the brown one", crops)
    bgr = np.asarray(frame)[..., ::-1]
    for objects in (
        in_frame(frame, boxes),
        in_frame(bgr, {name: np.float32(box) + 0.2 for name, box in boxes.items()}, bgr=True),
        in_frame(turned(frame, 8, "PNG"), boxes),
    ):
        assert chances(session, "the brown one", objects) == expected
    messages = [pb.Object(id=name, frame=0, box=box_of(box)) for name, box in boxes.items()]
    request = pb.ListenRequest(session_id=session.id, utterance="the brown one", objects=messages)
    request.frames.append(turned(frame, 6, "PNG"))
    assert {each.id: each.probability for each in stub.Listen(request).candidates} == expected

    beyond = (-40, -9, 490, 9000)
    assert stored(client, Object(frame, box=beyond)) == stored(client, frame.crop((0, 0, 490, 500)))
    assert stored_raw(client, stub, image=encoded(frame), box=box_of(beyond)) == stored(
        client, frame.crop((0, 0, 490, 500))
    )


@pytest.mark.parametrize(
    "box", [(0.1, 0.2, 0.8, 0.9), (300, 200, 100, 50), (900, 0, 990, 50), (0, 0, float("nan"), 9)]
)
def test_a_bad_box_names_its_object(session, cat, box):
    with pytest.raises(InvalidArgumentError, match=r"object 'odd'.* box"):
        session.listen("it", in_frame(cat, {"fine": (0, 0, 50, 50), "odd": box}))


@pytest.mark.parametrize("file_format", "AVIF BMP GIF HEIC JPEG PNG PPM TIFF WEBP".split())
def test_a_truncated_file_names_its_object(stub, session, cat, file_format):
    whole = heic(cat) if file_format == "HEIC" else encoded(cat, file_format)
    cut = whole[: len(whole) * 2 // 3]
    with pytest.raises(InvalidArgumentError, match="object 'cut'") as caught:
        session.listen("it", {"cut": cut})
    request = pb.ListenRequest(
        session_id="a", utterance="it", objects=[pb.Object(id="cut", image=cut)]
    )
    assert refusal(stub.Listen, request) == ("BAD_IMAGE", str(caught.value))


@pytest.mark.parametrize("side", [8001, 14000])
def test_too_many_pixels_name_their_object(stub, session, side):
    header = f"P5 {side} {side} 255\n".encode() + bytes(2**20)  # so it is refused unread
    with pytest.raises(InvalidArgumentError, match=r"object 'huge'.* pixels") as caught:
        session.listen("it", {"huge": header})
    huge = pb.Object(id="huge", image=header)
    request = pb.ListenRequest(session_id="a", utterance="it", objects=[huge])
    assert refusal(stub.Listen, request) == ("LIMIT_EXCEEDED", str(caught.value))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"50 megapixels", *list(KINDS)[1:7]}))
def test_a_damaged_file_is_read_or_refused_for_a_reason(stub, cat, kind):
    """A bad object that is decoded second spares the test the encoder's time."""
    draw, whole = random.Random(kind), KINDS[kind][0](cat.resize((150, 100)))
    for _ in range(15):
        data = bytearray(whole)
        for _ in range(draw.randint(1, 4)):
            place = draw.randrange(draw.choice([40, 400, len(data)]))
            data[place : place + draw.randint(0, 4)] = draw.randbytes(draw.randint(0, 4))
        last = next(
            junk
            for junk in iter(lambda: draw.randbytes(4), None)
            if hashlib.sha256(junk).digest() > hashlib.sha256(data).digest()
        )
        box = draw.choice([None, box_of((5, 5, 60, 60))])
        objects = [pb.Object(id="a", image=bytes(data), box=box), pb.Object(id="b", image=last)]
        reason, _ = refusal(
            stub.Listen, pb.ListenRequest(session_id="a", utterance="it", objects=objects)
        )
        assert reason in ("BAD_IMAGE", "LIMIT_EXCEEDED", "INVALID_FIELD")


def test_a_photo_is_named_by_its_hash_until_it_is_erased(serve, store, photos):
    photo = thumbnails(photos)["cat"]
    named = pb.Object(id="it", image_sha256=hashlib.sha256(photo).hexdigest())
    request = pb.ListenRequest(session_id="b", request_id="1", utterance="a cat", objects=[named])

    def listen(server):
        with grpc.insecure_channel(server.addresses.grpc) as channel:
            method = "/lexpact.v1.LexpactService/Listen"
            return pb.ListenResponse.FromString(
                channel.unary_unary(method)(request.SerializeToString())
            )

    with serve(store) as first:
        assert refusal(listen, first)[0] == "UNKNOWN_IMAGE"
        expected = first.session("a").listen("a cat", {"it": photo})
    with serve(store) as second:  # which has never been sent it
        reply = listen(second)
        assert reply.choice == expected.choice == "it"
        # The same request with its bytes is a repeat.
        assert (
            second.session("b").listen("a cat", {"it": photo}, request_id="1").trial_id
            == reply.trial_id
        )
        assert second.session("a").delete() and second.session("b").delete()
        assert row_counts(store)["uploads"] == 0
        assert refusal(listen, second)[0] == "UNKNOWN_IMAGE"
        assert second.session("c").listen("a cat", {"it": photo}).choice == "it"  # the SDK resends


def test_a_hash_names_nothing_of_another_tenant(serve, tmp_path, photos):
    keys = [add_key(tmp_path / "keys.toml", tenant, False, "") for tenant in ("one", "two")]
    photo = thumbnails(photos)["cat"]
    named = pb.Object(id="it", image_sha256=hashlib.sha256(photo).hexdigest())
    request = pb.SpeakRequest(session_id="a", target_id="it", objects=[named]).SerializeToString()
    with serve(tmp_path / "store.db", keys=tmp_path / "keys.toml") as server:
        with Client(server.addresses.grpc, api_key=keys[0]) as client:
            client.session("a").listen("a cat", {"it": photo})
        with grpc.insecure_channel(server.addresses.grpc) as channel:
            speak = channel.unary_unary("/lexpact.v1.LexpactService/Speak")
            own, other = ([("authorization", f"Bearer {key}")] for key in keys)
            assert "cat" in pb.SpeakResponse.FromString(speak(request, metadata=own)).utterance
            assert refusal(lambda r: speak(r, metadata=other), request)[0] == "UNKNOWN_IMAGE"


def test_photos_and_colours_do_not_mix(session, cat):
    with pytest.raises(InvalidArgumentError, match="mix"):
        session.teach("it", cat, COLORS["red"])
