"""PDFs and videos for the tests."""

import io
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
import pytest
from helpers import lettering

RATE = 30
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")


def sheet(text, size=(400, 240)):
    return lettering(size, [(line, (40, 40 + 56 * n)) for n, line in enumerate(text.split("\n"))])


def scan(path, texts, dpi=100):
    """A PDF with a JPEG on each page."""
    first, *others = (sheet(text) if isinstance(text, str) else text for text in texts)
    first.save(path, "PDF", save_all=True, append_images=others, resolution=dpi, quality=90)
    return Path(path)


def pdfium_text(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return [page.get_textpage().get_text_range().replace("\r", "") for page in pdf]


def pdfium_box(path, word):
    """Of a word's selection on the first page as it is shown, in shares of its width and height."""
    with pypdfium2.PdfDocument(path) as pdf:
        text = (page := pdf[0]).get_textpage()
        assert text.count_rects(*text.search(word).get_next()) == 1
        corners = np.reshape(text.get_rect(0), (2, 2))
        bitmap = page.render(4)
        shown = [bitmap.get_posconv(page).to_bitmap(*corner) for corner in corners]
        return np.sort(np.divide(shown, (bitmap.width, bitmap.height)), axis=0).ravel()


def poppler_text(path, *options):
    done = subprocess.run(["pdftotext", *options, path, "-"], capture_output=True, check=True)
    assert not done.stderr
    return done.stdout.decode()


def video(path, frames, codec="mp4v"):
    frames = [np.asarray(frame) for frame in frames]
    file = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), RATE, frames[0].shape[1::-1])
    for frame in frames:
        file.write(np.ascontiguousarray(frame[..., ::-1]))
    file.release()
    return Path(path)


def slides(*shown):
    """Frames that show each text for so many seconds."""
    return [frame for text, seconds in shown for frame in [sheet(text)] * round(seconds * RATE)]


def animation(kind, texts, durations):
    first, *others = map(sheet, texts)
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=others, duration=durations)
    return file.getvalue()


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)
