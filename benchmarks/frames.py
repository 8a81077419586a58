"""Measure what many frames buy, on simulated clips of labelled photos.

Usage: python benchmarks/frames.py PHOTOS [--photos START:STOP] [--keep FOLDER]

Each photo gives two seconds of a simulated camera (see camera.py). Words are mapped back to the
photo by the camera's known path, and scored by Read F1. The least confidences of the two
baselines, and all settings of the tracker, were chosen on photos 0:40 of ICDAR 2015's `val`.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
from camera import RATE, Camera, encode

import textkit
from textkit import geometry
from textkit.data.formats import open_labels
from textkit.data.samples import Annotation
from textkit.detection.metrics import figures
from textkit.evaluation.photos import reading_sums
from textkit.pipeline.video.reading import VideoSteps
from textkit.sources.opening import open_clip

Words = Iterator[tuple[textkit.Word, float]]  # each with the time of its outline


def middle_frame(reader: textkit.Reader, clip: Path) -> Words:
    with open_clip(clip) as opened:
        frame = next(islice(opened.frames(), round(Camera.seconds * RATE / 2), None))
    return ((word, frame.start) for word in reader(frame.pixels, min_confidence=0.2).words)


def surest_frame(reader: textkit.Reader, clip: Path) -> Words:
    tracks = reader.read_video(clip, steps=VideoSteps(fuse=False), min_confidence=0.5)
    return ((word, track.time) for track in tracks for word in track.words)


def all_frames(reader: textkit.Reader, clip: Path) -> Words:
    return ((word, track.time) for track in reader.read_video(clip) for word in track.words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--photos", default="0:100", metavar="START:STOP")
    parser.add_argument("--keep", type=Path, help="keep the clips here, and use them again")
    options = parser.parse_args()
    cv2.setNumThreads(0)
    reader, photos = textkit.Reader(threads=1), open_labels(options.set).labelled_photos()
    sums = {method: Counter[str]() for method in (middle_frame, surest_frame, all_frames)}
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for number, photo in islice(enumerate(photos), *map(int, options.photos.split(":"))):
            pixels, clip = photo.picture.load(), folder / f"{number}.mp4"
            camera = Camera(number, pixels.shape[1::-1])
            if not clip.exists():
                encode(camera.frames(pixels), clip)
            for method, total in sums.items():
                started, found = time.process_time(), []
                for word, seen in method(reader, clip):
                    back = cv2.invertAffineTransform(camera.view(seen))
                    found.append(Annotation(geometry.transform(word.polygon, back), word.text))
                total["seconds"] += time.process_time() - started
                total.update(reading_sums(found, photo.words)["read_f1"])
    print("| Read from | Clips | Words | Precision | Recall | Read F1 | CPU seconds a clip |")
    for method, total in sums.items():
        cells = [*figures(total).values(), total["seconds"] / total["count"]]
        start = method.__name__.replace("_", " "), total["count"], total["labelled"]
        print("| " + " | ".join([*map(str, start), *(f"{cell:.1f}" for cell in cells)]) + " |")


if __name__ == "__main__":
    main()
