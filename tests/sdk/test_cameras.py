"""Whatever a camera gives is stored as its plain picture is, or is refused for its cause."""

import array
import uuid

import numpy as np
import pytest
from PIL import Image
from rosbags.typesys import Stores, get_typestore

from helpers import chances, encoded
from lexpact_client import InvalidArgumentError, Object, in_frame
from lexpact_client.images import shrunk

ROS = get_typestore(Stores.ROS2_HUMBLE)
HEADER = ROS.types["std_msgs/msg/Header"](ROS.types["builtin_interfaces/msg/Time"](0, 0), "camera")


@pytest.fixture(scope="module")
def rgb(photos):
    """Of an odd width, so that rows need padding."""
    return np.asarray(Image.open(photos["coffee"]).convert("RGB").resize((151, 100)))


@pytest.fixture(scope="module")
def grey(rgb):
    return np.asarray(Image.fromarray(rgb).convert("L"))


@pytest.fixture(scope="module")
def assert_same(client):
    """Every answer rests on what the server stores of an object."""

    def stored(view):
        (session := client.session(str(uuid.uuid4()))).teach("it", view)
        return session.pacts(photos=True).items[0].appearance

    def check(view, plain):
        if isinstance(plain, np.ndarray):
            plain = encoded(Image.fromarray(plain))
        is_same = stored(view) == stored(plain)
        assert is_same

    return check


def with_alpha(pixels, alpha):
    return np.dstack([pixels, np.full(pixels.shape[:2], alpha, pixels.dtype)])


def in_bits(pixels, bits):
    return (pixels * ((2**bits - 1) / 255)).round().astype(np.uint16)


def received(name, *fields):
    """As a subscriber gets it."""
    kind = f"sensor_msgs/msg/{name}"
    return ROS.deserialize_cdr(ROS.serialize_cdr(ROS.types[kind](HEADER, *fields), kind), kind)


def ros_image(pixels, encoding, padding=0, big_endian=False):
    levels = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"), order="C")
    rows = levels.reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return received("Image", *pixels.shape[:2], encoding, big_endian, rows.shape[1], rows.ravel())


def ros_file(data, file_format):
    return received("CompressedImage", file_format, np.frombuffer(data, np.uint8))


@pytest.mark.parametrize("alpha", [0, 1])
def test_a_fourth_channel_that_is_only_padding(assert_same, rgb, grey, alpha):
    picture = Image.fromarray(with_alpha(rgb, alpha))
    for view in (
        with_alpha(rgb, alpha),
        with_alpha(rgb / 255, alpha),
        with_alpha(in_bits(rgb, 16), alpha),
        Object(with_alpha(rgb[..., ::-1], alpha), bgr=True),
        picture,
    ):
        assert_same(view, rgb)
    assert picture.getextrema()[3] == (alpha, alpha)  # the caller's image is left alone
    assert_same(Image.fromarray(with_alpha(grey, alpha)), grey)


@pytest.mark.parametrize("opaque", [1, 255])
def test_a_mask_still_hides_its_background(assert_same, rgb, opaque):
    masked, plain = with_alpha(rgb, opaque), rgb.copy()
    masked[:40, :, 3], plain[:40] = 0, 255
    assert_same(masked, plain)
    assert_same(Image.fromarray(masked), plain)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_sensors_bits_in_uint16(assert_same, rgb, grey, bits):
    assert_same(in_bits(rgb, bits), rgb)
    assert_same(with_alpha(in_bits(rgb, bits), 65535), rgb)
    assert_same(in_bits(grey, bits).astype(">u2"), grey)
    for dtype in ("<u2", ">u2", np.int32):
        assert_same(Image.fromarray(in_bits(grey, bits).astype(dtype)), grey)


@pytest.mark.parametrize("factor", [256, 257])
def test_a_dark_picture_that_was_widened_to_16_bits_stays_dark(assert_same, rgb, factor):
    assert_same((rgb // 8).astype(np.uint16) * factor, rgb // 8)


def test_a_large_file_that_only_the_server_can_judge_is_sent_whole(rgb, grey):
    def tiff(pixels):
        return encoded(Image.fromarray(pixels.repeat(6, axis=0).repeat(6, axis=1)), "TIFF")

    assert shrunk(tiff(with_alpha(rgb, 255)), []) and shrunk(tiff(in_bits(grey, 16)), [])
    assert shrunk(tiff(with_alpha(rgb, 0)), []) is None
    assert shrunk(tiff(in_bits(grey, 10)), []) is None


@pytest.mark.parametrize("file_format", ["JPEG", "PNG"])
def test_a_files_bytes_in_an_array(assert_same, rgb, file_format):
    data = encoded(Image.fromarray(rgb), file_format)
    flat = np.frombuffer(data, np.uint8)
    for view in (
        *(flat.reshape(shape) for shape in (-1, (-1, 1), (1, -1), (-1, 1, 1))),
        flat.view(np.int8),
        flat.astype(int)[:, None],
        array.array("B", data),
        array.array("b", data),
    ):
        assert_same(view, data)


def test_bare_pixels_in_a_row_are_refused(session, rgb):
    for view in (rgb.ravel(), rgb.reshape(-1, 1), array.array("B", rgb.tobytes())):
        with pytest.raises(InvalidArgumentError, match=r"object 'odd'.*not an image"):
            session.listen("it", {"odd": view})
    with pytest.raises(ValueError, match=r"object 'odd'.*shape \(45300, 1\)"):
        session.listen("it", {"odd": in_bits(rgb, 12).reshape(-1, 1)})


@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (3, False), (6, True)])
def test_a_ros_image(assert_same, rgb, grey, padding, big_endian):
    bgr = rgb[..., ::-1]
    for bits, widen in ((8, np.asarray), (16, lambda pixels: in_bits(pixels, 12))):
        for order, pixels, plain in (
            ("rgb", rgb, rgb),
            ("bgr", bgr, rgb),
            ("rgba", with_alpha(rgb, 255), rgb),
            ("bgra", with_alpha(bgr, 0), rgb),
            ("mono", grey, grey),
        ):
            assert_same(ros_image(widen(pixels), f"{order}{bits}", padding, big_endian), plain)
    assert_same(ros_image(grey, "8UC1", padding), grey)


def test_a_ros_image_as_rclpy_and_rospy_hold_it(assert_same, rgb):
    message = ros_image(rgb, "rgb8", padding=3)
    for data in (array.array("B", message.data), message.data.tobytes()):
        message.data = data
        assert_same(message, rgb)


def test_an_encoding_without_an_order_needs_to_be_told(assert_same, session, rgb):
    bgr = rgb[..., ::-1]
    for encoding, pixels in (
        ("8UC3", bgr),
        ("8UC4", with_alpha(bgr, 0)),
        ("16UC3", in_bits(bgr, 16)),
    ):
        assert_same(Object(ros_image(pixels, encoding), bgr=True), rgb)
        with pytest.raises(ValueError, match=f"object 'odd'.*{encoding}.*bgr=True"):
            session.listen("it", {"odd": ros_image(pixels, encoding)})
    assert_same(Object(ros_image(bgr, "bgr8"), bgr=True), rgb)
    with pytest.raises(ValueError, match="contradicts"):
        session.listen("it", {"odd": Object(ros_image(rgb, "rgb8"), bgr=True)})


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        ("16UC1", "depth"),
        ("32FC1", "depth"),
        ("bayer_rggb8", "Bayer"),
        ("bayer_gbrg16", "Bayer"),
        ("yuv422", "YUV"),
        ("yuv422_yuy2", "YUV"),
        ("uyvy", "YUV"),
        ("nv21", "YUV"),
        ("8SC3", "not a known"),
        ("", "not a known"),
    ],
)
def test_a_ros_image_that_is_no_photo_is_refused_by_name(session, grey, encoding, cause):
    with pytest.raises(ValueError, match=f"object 'odd': '{encoding}' is .*{cause}"):
        session.listen("it", {"odd": ros_image(grey, encoding)})


@pytest.mark.parametrize(
    "fault", [{"step": 151}, {"step": 0}, {"height": 99}, {"width": 0}, {"data": b"short"}], ids=str
)
def test_a_ros_image_whose_fields_disagree_is_refused(session, rgb, fault):
    message = ros_image(rgb, "rgb8")
    vars(message).update(fault)
    with pytest.raises(ValueError, match=r"object 'odd'.*don't fit"):
        session.listen("it", {"odd": message})


@pytest.mark.parametrize(
    "file_format",
    [
        "",
        "jpeg",
        "rgb8; jpeg compressed bgr8",
        "yuv422; jpeg compressed bgr8",
        "bgr8; jpeg compressed ",
    ],
)
def test_a_compressed_ros_image(assert_same, rgb, file_format):
    data = encoded(Image.fromarray(rgb), "JPEG")
    assert_same(ros_file(data, file_format), data)


@pytest.mark.parametrize(
    ("file_format", "cause"),
    [
        ("16UC1; compressedDepth png", "depth"),
        ("16UC1; png compressed ", "depth"),
        ("bayer_rggb8; png compressed ", "Bayer"),
        ("rgb8; png compressed rgb8", "swapped"),
        ("8UC3; png compressed ", "channel order"),
    ],
)
def test_a_compressed_ros_image_that_would_mislead_is_refused(session, rgb, file_format, cause):
    with pytest.raises(ValueError, match=f"object 'odd'.*{cause}"):
        session.listen("it", {"odd": ros_file(encoded(Image.fromarray(rgb)), file_format)})


def test_boxes_in_an_odd_frame_give_the_plain_frames_answer(session, photos):
    things = [Image.open(photos[name]).resize((480, 360)) for name in ("cat", "coffee")]
    frame = np.hstack(things)
    boxes = {"cat": (0, 0, 480, 360), "coffee": (480, 0, 960, 360)}
    data = encoded(Image.fromarray(frame))
    plain = chances(session, "the cup", in_frame(data, boxes))
    assert plain["coffee"] > plain["cat"]
    for odd in (
        Image.fromarray(with_alpha(frame, 0)),
        in_bits(frame, 10),
        np.frombuffer(data, np.uint8)[:, None],
        ros_image(with_alpha(frame[..., ::-1], 0), "bgra8", padding=64),
        ros_file(data, "png"),
    ):
        assert chances(session, "the cup", in_frame(odd, boxes)) == plain
