"""Time reading video and PDFs, and count the half-second subtitles that are read.

Usage: python benchmarks/media_speed.py DATA [--threads N] [--no-skip]

Run nothing else meanwhile. The clips are simulated, at 720p and 30 frames a second.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from random import Random

import cv2
import numpy as np
from camera import RATE, SIZE, Camera, encode
from PIL import Image, ImageDraw, ImageFont

import textkit
from textkit.images import Array, image_files
from textkit.pipeline.video.reading import VideoSteps

WORDS = """the a of and to in is that for on with as at by from this have not are but they you we
all one about there when which their would time people year water house morning market station
garden letter window friend question answer street open close early never always again""".split()  # noqa: SIM905
SECONDS = 10
Cue = tuple[str, int, int]  # a subtitle, its first frame, and the frame after its last


def sentence(rng: Random, words: int) -> str:
    return " ".join(rng.sample(WORDS, words)).capitalize()


def cues() -> list[Cue]:
    """Each shows for half a second, after a gap of up to four frames."""
    rng, found, start = Random(0), [], 3
    while start + RATE // 2 <= SECONDS * RATE:
        found.append((sentence(rng, rng.randint(1, 6)), start, start + RATE // 2))
        start += RATE // 2 + rng.randint(0, 4)
    return found


def street(photos: list[Path]) -> Iterator[Array]:
    """A hand-held camera over one photo after another, with subtitles."""
    pictures = map(textkit.load_image, photos[: round(SECONDS / Camera.seconds)])
    shots = (Camera(n, picture.shape[1::-1]).frames(picture) for n, picture in enumerate(pictures))
    font, style = ImageFont.load_default(36), {"stroke_width": 2, "stroke_fill": "black"}
    for number, pixels in enumerate(chain.from_iterable(shots)):
        frame = Image.fromarray(pixels)
        for text in (text for text, start, stop in cues() if start <= number < stop):
            ImageDraw.Draw(frame).text((640, 660), text, "white", font, "mm", **style)
        yield np.asarray(frame)


def slide(seed: int, lines: int, words: int, size: int) -> Array:
    picture, rng = Image.new("RGB", SIZE, "white"), Random(seed)
    text = "\n".join(sentence(rng, words) for _ in range(lines))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(picture).multiline_text((90, 80), text, "black", font, spacing=size // 2)
    return np.asarray(picture)


def lecture() -> Iterator[Array]:
    """Two slides of 80 words, and something that moves in a corner."""
    for seed in range(2):
        still = slide(seed, 10, 8, 28)
        for number in range(SECONDS * RATE // 2):
            place = round(1180 + 30 * np.sin(number / 9)), 640
            yield cv2.circle(still.copy(), place, 50, (150, 110, 90), -1)


def page() -> Iterator[Array]:
    """The hard case: a hand-held camera over 200 words."""
    return Camera(0, SIZE, 4).frames(slide(0, 16, 13, 22))


def timed(name: str, amount: str, per: float, work: Iterator[object]) -> list:
    wall, cpu = time.perf_counter(), time.process_time()
    results = list(work)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"| {name} | {amount} | {wall:.1f} | {cpu:.1f} | {per / wall:.2f} |", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--no-skip", action="store_true", help="read every key frame whole")
    options = parser.parse_args()
    cv2.setNumThreads(0)
    reader, steps = textkit.Reader(threads=options.threads), VideoSteps(skip=not options.no_skip)
    photos = image_files(options.data / "photos/icdar2015/val")
    list(reader.read_many(photos[:4]))  # loads the models and the word lists
    clips = {
        "street": (street(photos), SECONDS),
        "lecture": (lecture(), SECONDS),
        "page": (page(), 4),
    }
    print("| Input | Length | Seconds | CPU seconds | Seconds of video, or pages, a second |")
    with tempfile.TemporaryDirectory() as scratch:
        tracks = {}
        for name, (frames, length) in clips.items():
            clip = encode(frames, Path(scratch, f"{name}.mp4"))
            tracks[name] = timed(name, f"{length} s", length, reader.read_video(clip, steps=steps))
        first, *others = pages = [
            Image.open(f) for f in image_files(options.data / "pages/books/val")
        ]
        first.save(
            scan := Path(scratch, "scan.pdf"), save_all=True, append_images=others, resolution=200
        )
        scenes = timed("scanned book", f"{len(pages)} pages", len(pages), reader.read_many([scan]))
        started = time.perf_counter()
        command = (
            "read",
            scan,
            "--format",
            "pdf",
            "-o",
            Path(scratch, "out"),
            "--threads",
            options.threads,
        )
        subprocess.run(
            [sys.executable, "-m", "textkit", *map(str, command)], check=True, capture_output=True
        )
        wall = time.perf_counter() - started
        print(
            f"| the same, `--format pdf` | whole process | {wall:.1f} | | {len(pages) / wall:.2f} |"
        )
    print(f"The book has {np.mean([len(scene.words) for _, scene in scenes]):.0f} words a page.")
    counts = len(tracks["lecture"]), len(tracks["page"])
    print("Tracks: {} for the lecture's 20 lines, and {} for the page's 16.".format(*counts))
    report_subtitles(tracks["street"])


def report_subtitles(tracks: list[textkit.Track]) -> None:
    shown, errors = [track for track in tracks if abs(np.mean(track.box[1::2]) - 660) < 12], []
    for text, start, stop in cues():
        same = [
            t for t in shown if t.text == text and t.start < stop / RATE and t.end > start / RATE
        ]
        errors += [max(abs(t.start * RATE - start), abs(t.end * RATE - stop)) for t in same[:1]]
    print(
        f"Subtitles: {len(errors)} of {len(cues())} read exactly, in {len(shown)} tracks; their "
        f"times are off by {np.mean(errors):.1f} frames on average, and {max(errors):.0f} at most."
    )


if __name__ == "__main__":
    main()
