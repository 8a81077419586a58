import contextlib
import io
import struct
import sys
import zlib

import numpy as np
import pytest
from helpers import SIGN_TEXT, sign
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import textkit
from textkit import ImageError, load_image


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *((kind, "RGB") for kind in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")),
        *(("PNG", mode) for mode in ("L", "LA", "P", "RGBA")),
        ("JPEG", "CMYK"),
        ("TIFF", "CMYK"),
        ("TIFF", "1"),
    ],
)
def test_a_picture_reads_the_same_however_it_is_stored(reader, tmp_path, kind, mode):
    path = tmp_path / "ma photo é.JPG"  # the extension is wrong for most of them
    path.write_bytes(encoded(sign().convert(mode, dither=Image.Dither.NONE), kind))
    assert reader(path).text == SIGN_TEXT


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("peak", [4095, 65535])
def test_sixteen_bit_files(kind, peak):
    grey = np.asarray(sign().convert("L"))
    deep = Image.fromarray(np.rint(grey / 255 * peak).astype(np.uint16))
    assert (load_image(encoded(deep, kind))[..., 0] == grey).all()


@pytest.mark.parametrize("ink", ["black", "white"])
@pytest.mark.parametrize("hidden", [0, 255])
def test_text_on_a_transparent_ground(reader, ink, hidden):
    image = sign(mode="RGBA", ink=ink, background=(hidden, hidden, hidden, 0))
    assert reader(encoded(image, "PNG")).text == SIGN_TEXT


UNDO = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("tag", UNDO)
def test_exif_orientation(kind, tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    content = encoded(sign().transpose(UNDO[tag]), kind, exif=exif)
    for source in (content, Image.open(io.BytesIO(content))):
        assert np.abs(load_image(source).astype(int) - np.asarray(sign())).mean() < 2


def test_heic_is_read_with_the_extra():
    heif = pytest.importorskip("pillow_heif")
    file = io.BytesIO()
    heif.from_pillow(sign()).save(file, quality=90)
    assert np.abs(load_image(file.getvalue()).astype(int) - np.asarray(sign())).mean() < 2


def test_heic_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match=r"textkit-ocr\[heic\]"):
        load_image(b"\0\0\0\x18ftypheic" + bytes(40))


def test_arrays_of_every_kind():
    rgb = np.array(sign(ink="red"))
    wide = np.repeat(rgb, 2, axis=1)
    wide.flags.writeable = False
    for array in (wide[:, ::2], rgb.astype(np.uint16) * 257, rgb / 255, rgb.astype(np.float32)):
        assert (load_image(array) == rgb).all()
    assert (load_image(rgb[..., ::-1], bgr=True) == rgb).all()


@pytest.mark.parametrize(
    ("array", "advice"),
    [
        (np.zeros((3, 40, 50), np.uint8), "channels last"),
        (np.full((9, 9), np.nan), "floats from 0 to 1"),
        (np.linspace(-2, 2, 81).reshape(9, 9), "floats from 0 to 1"),
        (np.zeros((0, 5, 3), np.uint8), "no pixels"),
    ],
)
def test_an_ambiguous_array_is_refused(array, advice):
    with pytest.raises(ImageError, match=advice):
        load_image(array)


def test_every_page_of_a_tiff_is_read(reader, tmp_path):
    path = tmp_path / "scan.tif"
    Image.new("RGB", (64, 64), "white").save(path, save_all=True, append_images=[sign()])
    scenes = [scene for _, scene in reader.read_many([path])]
    assert [(scene.page, scene.text) for scene in scenes] == [(1, ""), (2, SIGN_TEXT)]
    assert scenes[1].draw().size == sign().size
    assert len(list(textkit.load_pages(path))) == 2
    with pytest.raises(ImageError, match="2 pages"):
        reader(path)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
@pytest.mark.filterwarnings("ignore")
def test_a_cut_off_file_is_an_error(tmp_path, kind):
    content = encoded(sign(), kind)
    (tmp_path / "cut").write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(ImageError, match="cut: damaged"):
        load_image(tmp_path / "cut")


def test_too_many_pixels_are_refused_from_the_header():
    content = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", 20000, 20000) + content[24:29]
    content = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    with pytest.raises(ImageError, match="20000x20000 is over the limit"):
        load_image(content)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("limit", [100, 40_000])  # Pillow would refuse, and would warn
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_pillows_own_limit_does_not_stop_a_large_photo(monkeypatch, kind, limit):
    content = encoded(sign(), kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    assert load_image(content).shape == (160, 320, 3)
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("side", [20_000, 60_000])
def test_a_jpeg_of_too_many_pixels_is_refused_from_its_header(side):
    content, limit = encoded(sign(), "JPEG"), Image.MAX_IMAGE_PIXELS
    content = content.replace(struct.pack(">HH", 160, 320), struct.pack(">HH", side, side), 1)
    with pytest.raises(ImageError, match="over the limit of 260 megapixels"):
        load_image(content)
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(0, 400), st.binary(max_size=6))
def test_damage_gives_pixels_or_an_image_error(kind, place, junk):
    content = encoded(sign().resize((40, 20)), kind)
    with contextlib.suppress(ImageError):
        image = load_image(content[:place] + junk + content[place + len(junk) :])
        assert image.dtype == np.uint8 and image.shape[2] == 3
