"""Video files, decoded by the FFmpeg inside OpenCV."""

import io
import math
from collections.abc import Iterator
from typing import IO

import cv2

from textkit import images
from textkit.errors import ImageError
from textkit.images import Array
from textkit.registry import register
from textkit.sources.base import Clip, Frame

_MATROSKA = b"\x1a\x45\xdf\xa3"
_SEGMENT = b"\x18\x53\x80\x67"  # the element that holds all of a Matroska file's content
_STARTS = (_MATROSKA, b"FLV\x01", b"OggS", b"\0\0\x01\xba", b"\x30\x26\xb2\x75")  # MPEG; WMV
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")  # of MP4 and QuickTime
_STILL_BRANDS = (b"avi", b"hei", b"hev", b"mif", b"msf")  # AVIF and HEIC have those boxes too
_USUAL_RATE = 25
_RETRIES = 250  # damaged packets in a row, after which the clip is taken to be over


@register("source", "video")
class Video(Clip):
    """FFmpeg gets the open file and no name, so it follows no playlist, pattern or URL."""

    suffixes = frozenset(
        {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".m2ts"}
        | {".wmv", ".flv", ".ogv"}
    )

    def __init__(self, file: IO[bytes], name: str) -> None:
        super().__init__(file, name)
        self._is_cut_off = _stated_size(file) > file.seek(0, io.SEEK_END)
        file.seek(0)
        # The other cores are for the networks.
        options = [cv2.CAP_PROP_N_THREADS, 1]
        self._capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, options)  # type: ignore[call-overload]
        if not self._capture.isOpened():
            raise ImageError(f"{name}: damaged, cut off, or with no video that can be decoded")
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # not every version's default
        rate, count = map(self._capture.get, (cv2.CAP_PROP_FPS, cv2.CAP_PROP_FRAME_COUNT))
        self._step = 1 / (rate if 0 < rate < math.inf else _USUAL_RATE)
        self.duration = count * self._step if 0 < count < 2**31 else None

    @classmethod
    def accepts(cls, head: bytes) -> bool:
        is_mp4 = head[4:8] in _FIRST_BOXES and head[8:11] not in _STILL_BRANDS
        is_transport_stream = b"GGGG" in (head[0:752:188], head[4:772:192])
        is_avi = head[:4] + head[8:12] == b"RIFFAVI "
        is_picture = head.startswith((b"GIF8", b"BM", b"II*\0", b"MM\0*"))  # with bare pixels
        return (
            is_mp4 or is_avi or head.startswith(_STARTS) or (is_transport_stream and not is_picture)
        )

    def frames(self) -> Iterator[Frame]:
        shown, start, step, offset, lost = None, 0.0, self._step, 0.0, None
        for pixels, stamp, is_after_damage in self._decoded():
            lost = start if is_after_damage and lost is None else lost
            if shown is None:
                start = max(stamp, 0)
            else:
                if (
                    stamp and stamp + offset < start - 1
                ):  # the clock starts again, as in joined files
                    offset = start + self._step - stamp
                # An AVI has no time for some frames, and damage puts others out of order.
                step = max(stamp + offset - start, 0.001) if stamp else self._step
                yield Frame(shown, start, start + step)
                start += step
            shown = pixels
        if shown is None:
            codec = int(self._capture.get(cv2.CAP_PROP_FOURCC)) % 2**32
            name = "".join(filter(str.isalnum, codec.to_bytes(4, "little").decode("latin-1")))
            raise ImageError(
                f"{self.name}: damaged, or this OpenCV cannot decode its codec, {name}"
            )
        yield Frame(shown, start, start + step)
        if self._is_cut_off:
            raise ImageError(f"{self.name}: cut off after {start + step:.1f} seconds")
        if lost is not None:
            raise ImageError(f"{self.name}: damaged: frames after {lost:.1f} seconds were lost")

    def _decoded(self) -> Iterator[tuple[Array, float, bool]]:
        """Each frame, its time, and whether frames before it were lost."""
        failures = 0
        while failures < _RETRIES:
            is_read, pixels = self._capture.read()
            if not is_read:
                failures += 1
                continue
            images.check_size(pixels.shape[1], len(pixels), self.name)
            time = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels), time, failures > 0
            failures = 0

    def close(self) -> None:
        self._capture.release()


def _stated_size(file: IO[bytes]) -> int:
    """The bytes that an MP4, AVI or Matroska file says it has. FFmpeg ends early in silence."""
    head = file.read(128)
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return 8 + size if size < 2**32 - 1 else 0  # all ones, when it was written to a pipe
    if head.startswith(_MATROSKA) and 0 < (at := head.find(_SEGMENT)) < 100:
        length = 9 - head[at + 4].bit_length()
        unknown = 2 ** (7 * length) - 1  # as in a live recording
        size = int.from_bytes(head[at + 4 : at + 4 + length]) & unknown
        return at + 4 + length + size if size != unknown else 0
    end = 0
    while head[4:8] in (*_FIRST_BOXES, b"moof", b"uuid", b"skip", b"sidx"):
        size = int.from_bytes(head[:4])
        if (size := int.from_bytes(head[8:16]) if size == 1 else size) < 8:
            break
        end += size
        file.seek(min(end, 2**42))
        head = file.read(16)
    return end
