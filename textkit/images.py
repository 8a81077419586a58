"""Turn files, bytes, PIL images and arrays into upright RGB uint8 pixels."""

import io
import os
import re
import struct
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from textkit.errors import ImageError

type Array = NDArray[Any]
type Source = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | Array

MAX_PIXELS = 260_000_000
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
    | {".heic", ".heif"}
)
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "AVIF", "HEIF")
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"hevx", b"heim", b"heis")
_HEIF_BRANDS = (b"mif1", b"msf1")  # which leave open whether the picture is AVIF or HEIC
_SUBFILE_TYPE, _REDUCED = 254, 1  # a TIFF tag, and its bit for a thumbnail
# Pillow's decoders report damaged files with all of these.
_DAMAGE = (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError, struct.error)
_OVER_PILLOWS_LIMIT = (Image.DecompressionBombError, Image.DecompressionBombWarning)
_OVER_LIMIT = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
NO_MEMORY = "too large for the memory that is free"
_TURNS = {  # that undo each EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_LIMIT_LOCK = threading.Lock()


def load_image(source: Source, *, bgr: bool = False) -> Array:
    """One picture as H x W x 3 RGB uint8, turned upright by its EXIF tag.

    `bgr=True` says that an array's channels are in OpenCV's order.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source, bgr, describe(source))
    with open_image(source) as image:
        if not isinstance(source, Image.Image) and (pages := len(page_frames(image))) > 1:
            raise several_pages(describe(source), pages)
        return from_pil(image, describe(source))


def several_pages(name: str, count: int) -> ImageError:
    return ImageError(
        f"{name}: has {count} pages; read it with Reader.read_many or textkit.load_pages"
    )


def content(source: object) -> bytes:
    """All the bytes of a path, an open file or a buffer."""
    if isinstance(source, str | os.PathLike):
        return Path(source).read_bytes()
    if hasattr(source, "read"):
        return bytes(source.read())
    if not isinstance(source, bytes | bytearray | memoryview):
        hint = "; for several, use read_many" if isinstance(source, list | tuple) else ""
        raise ImageError(
            f"{describe(source)}: pass a path, bytes, a PIL image or a numpy array{hint}"
        )
    return source if isinstance(source, bytes) else bytes(source)


def load_crops(sources: Iterable[Source], bgr: bool = False) -> list[Array]:
    """A list of pictures. One picture alone is refused, as its rows would be taken for crops."""
    single = isinstance(sources, str | bytes | os.PathLike | Image.Image)
    if single or (isinstance(sources, np.ndarray) and sources.ndim < 4):
        raise ImageError("this takes a list of crops; for one crop, pass [crop]")
    return [load_image(source, bgr=bgr) for source in sources]


def load_stored(source: Source) -> Array:
    """The pixels as the file stores them, whatever its EXIF tag says."""
    with open_image(source) as image:
        return from_pil(image, describe(source), upright=False)


def image_files(
    folder: Path, faults: list[str] | None = None, suffixes: Collection[str] = SUFFIXES
) -> list[Path]:
    """The pictures at any depth under a folder, in natural order. Hidden ones are passed over.

    `faults` gets a line for each subfolder and file that might hold text and cannot be read.
    """
    found, seen, report = [], {os.path.realpath(folder)}, [] if faults is None else faults

    def refused(error: OSError) -> None:
        report.append(f"{error.filename}: {error.strerror}")

    for root, folders, names in os.walk(folder, onerror=refused, followlinks=True):
        # Links come last, so that a folder goes by its own name; and a loop of them ends here.
        listed = sorted((os.path.islink(Path(root, name)), name) for name in folders)
        folders.clear()
        for _, name in listed:
            if (
                not name.startswith(".")
                and (real := os.path.realpath(Path(root, name))) not in seen
            ):
                seen.add(real)
                folders.append(name)
        for path in (Path(root, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in suffixes and os.path.isfile(path):
                found.append(path)
            elif path.suffix.lower() in suffixes:
                report.append(f"{path}: not a file, or a link that leads to none")
    return sorted(found, key=natural_order)


def natural_order(path: Path) -> list[Any]:
    """A sort key that puts 2.jpg before 10.jpg."""
    pieces = (re.split("([0-9]+)", part.casefold()) for part in path.parts)
    return [[[int(p) if i % 2 else p for i, p in enumerate(part)] for part in pieces], path.parts]


def describe(source: object) -> str:
    """What to call a source in a message."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    name = getattr(source, "filename", None) or getattr(source, "name", None)
    return str(name or f"<{type(source).__name__}>")


def page_frames(image: Image.Image) -> list[int]:
    """Those that are pages: not a TIFF's thumbnails, nor a phone's preview and depth map."""
    if image.format in ("MPO", "HEIF") or (count := getattr(image, "n_frames", 1)) == 1:
        return [0]
    if image.format != "TIFF":
        return list(range(count))
    frames = []
    for frame in range(count):
        image.seek(frame)
        frames += [] if image.getexif().get(_SUBFILE_TYPE, 0) & _REDUCED else [frame]
    image.seek(frames[0] if frames else 0)
    return frames or [0]


def orientation(image: Image.Image) -> int:
    try:
        tag = image.getexif().get(ExifTags.Base.Orientation, 1)
    except _DAMAGE:  # viewers show a picture whose EXIF block is malformed as it is stored
        return 1
    return tag if isinstance(tag, int) and tag in _TURNS else 1


@contextmanager
def open_image(source: Source) -> Iterator[Image.Image]:
    """Open a source without decoding it. Failures, in the block too, become `ImageError`."""
    with explaining(name := describe(source)):
        if isinstance(source, Image.Image):
            yield source
        else:
            with open_file(source) as file:
                yield open_header(file, name)


def open_file(source: object) -> IO[bytes]:
    """A source as a seekable file, which the caller closes. Only a path is not read into memory."""
    with explaining(describe(source)):
        if isinstance(source, str | os.PathLike) and os.path.isfile(source):
            return open(source, "rb")
        return io.BytesIO(content(source))


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Turn the ways in which reading and decoding fail into `ImageError`."""
    try:
        yield
    except _OVER_PILLOWS_LIMIT as error:
        raise ImageError(f"{name}: too large for this format; save it as JPEG or PNG") from error
    except MemoryError as error:
        raise ImageError(f"{name}: {NO_MEMORY}") from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"damaged or cut off ({error})"
        raise ImageError(f"{name}: {cause}") from error


def open_header(file: IO[bytes], name: str) -> Image.Image:
    head = file.read(64)
    file.seek(0)
    if not head:
        raise ImageError(f"{name}: the file is empty")
    formats: tuple[str, ...] = _FORMATS
    if head[8:12] in _HEIC_BRANDS or (head[8:12] in _HEIF_BRANDS and b"avif" not in head):
        try:
            import pillow_heif
        except ImportError:
            raise ImageError(f"{name}: HEIC needs the extra textkit-ocr[heic]") from None
        pillow_heif.register_heif_opener()
        formats = ("HEIF",)
    # `Image.open` hides why a damaged file fails, so the format's own opener is called.
    for load_plugins in (Image.preinit, Image.init):
        load_plugins()
        for opener, accepts in filter(None, map(Image.OPEN.get, formats)):
            if accepts and accepts(head[:16]) is True:
                try:
                    return opener(file, "")
                except _OVER_PILLOWS_LIMIT:
                    file.seek(0)
                    with _our_limit(name):
                        return opener(file, "")
    if head.startswith(b"%PDF-"):
        raise ImageError(f"{name}: is a PDF; textkit.load_pages gives its pages")
    raise ImageError(f"{name}: not a JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF or HEIC image")


@contextmanager
def _our_limit(name: str) -> Iterator[None]:
    """Pillow's limit refuses a phone's 200 megapixels. It is the process's, so it is put back."""
    with _LIMIT_LOCK:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, 2 * MAX_PIXELS
        try:
            yield
        except _OVER_PILLOWS_LIMIT as error:
            raise ImageError(f"{name}: the picture is {_OVER_LIMIT}") from error
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def check_size(width: int, height: int, name: str) -> None:
    if not width or not height:
        raise ImageError(f"{name}: the image has no pixels")
    if width * height > MAX_PIXELS:
        raise ImageError(f"{name}: {width}x{height} is {_OVER_LIMIT}")


def from_pil(image: Image.Image, name: str, upright: bool = True) -> Array:
    check_size(*image.size, name)
    # Pillow decodes AVIF only up to half its limit, which is short of a phone's 48 megapixels.
    large = 2 * image.width * image.height > (Image.MAX_IMAGE_PIXELS or 2 * MAX_PIXELS)
    with _our_limit(name) if large and image.format == "AVIF" else nullcontext():
        image.load()
    if upright and (tag := orientation(image)) != 1:
        image = image.transpose(_TURNS[tag])  # `exif_transpose` fails on tags that it cannot save
    if image.mode != "F" and not image.mode.startswith("I"):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    return _from_array(np.array(image), False, name)


def _from_array(array: Array, bgr: bool, name: str) -> Array:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        raise ImageError(
            f"{name}: shape {array.shape} is not an image; pass H x W, or H x W x C "
            "with 1 to 4 channels last"
        )
    check_size(pixels.shape[1], pixels.shape[0], name)
    pixels = _to_bytes(pixels, name)
    has_alpha = pixels.shape[2] in (2, 4)
    colour = pixels[..., :-1] if has_alpha else pixels
    if colour.shape[2] == 1:
        colour = np.repeat(colour, 3, axis=2)
    colour = np.ascontiguousarray(colour[..., ::-1] if bgr else colour)
    return _flatten(colour, pixels[..., -1]) if has_alpha else colour


def _to_bytes(pixels: Array, name: str) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "biuf":
        raise ImageError(f"{name}: pixels of type {pixels.dtype}; pass uint8, uint16 or floats")
    low, high = float(pixels.min()), float(pixels.max())
    if pixels.dtype.kind in "bf" and low >= -0.25 and high <= 1.25:  # resampling overshoots
        peak = 1
    elif pixels.dtype.kind == "f" and low >= 0 and 16 <= high <= 255:
        peak = 255
    elif pixels.dtype.kind in "iu" and low >= 0 and high <= 65535:
        # Cameras and scanners keep 8, 10, 12 or 14 bits in 16-bit pixels.
        peak = next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if high < 2**bits)
    else:
        raise ImageError(
            f"{name}: {pixels.dtype} values from {low:g} to {high:g} are ambiguous; "
            "pass uint8, uint16, or floats from 0 to 1"
        )
    return np.asarray(np.rint(pixels * np.float32(255 / peak)).clip(0, 255), dtype=np.uint8)


def _flatten(colour: Array, alpha: Array) -> Array:
    """Lay a transparent picture on the ground that its visible pixels stand out from."""
    if alpha.min() == 255 or alpha.max() == 0:
        return colour
    picture, mask = Image.fromarray(colour), Image.fromarray(np.ascontiguousarray(alpha))
    counts = np.array(picture.convert("L").histogram(mask))
    dark, middle, light = (part.sum() / counts.sum() for part in np.split(counts, [64, 192]))
    # Black and white lettering in one picture would each vanish on one of those grounds.
    both = min(dark, light) > 0.1 and middle < 0.2
    level = 128 if both else 255 if counts @ np.arange(256) < 150 * counts.sum() else 0
    background = Image.new("RGB", picture.size, (level,) * 3)
    return np.array(Image.composite(picture, background, mask))
