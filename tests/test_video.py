"""Each line of a video comes once, with when and where it was seen."""

import csv
import json
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import CHARSET, lettering, seen
from manual import follow
from media_helpers import (
    RATE,
    animation,
    ffmpeg,
    needs_ffmpeg,
    sheet,
    slides,
    video,
)
from openpyxl import load_workbook
from PIL import Image, ImageDraw, ImageFont

import textkit
from textkit import geometry
from textkit.outputs.paths import OutputPaths
from textkit.outputs.result import Result
from textkit.outputs.writer import writer_named
from textkit.pipeline.video.fusion import Observation, fused, most_confident
from textkit.recognition.decode import Decoder

TWO = [("Fresh Bread", 0.6), ("", 0.2), ("Hotel Garden", 0.5)]
TWO_TIMED = [("Fresh Bread", 0, 0.6), ("Hotel Garden", 0.8, 1.3)]


def timed(tracks):
    return [(track.text, round(track.start, 2), round(track.end, 2)) for track in tracks]


def scenery(width, height):
    blobs = np.random.default_rng(0).integers(90, 230, (height // 24, width // 24, 3), np.uint8)
    return cv2.resize(blobs, (width, height), interpolation=cv2.INTER_CUBIC)


@pytest.fixture
def clip(tmp_path):
    return video(tmp_path / "clip.mp4", slides(*TWO))


def test_each_line_comes_once_with_its_times_and_place(reader, clip):
    first, _ = tracks = list(reader.read_video(clip))
    assert timed(tracks) == TWO_TIMED and first.confidence > 0.7
    assert first.box == pytest.approx(reader(sheet("Fresh Bread")).lines[0].box, abs=5)
    assert first.polygons and all(first.start <= time < first.end for time in first.polygons)
    assert textkit.Track.from_dict(json.loads(json.dumps(first.to_dict()))) == first
    assert list(textkit.Reader(threads=2).read_video(clip.read_bytes())) == tracks


@pytest.mark.parametrize(
    "texts",
    [
        ("4.95", "4.96"),
        ("Bread 4.99", "Bread 5.49", "Bread 4.99"),
        ("4.99", "14.99"),
        ("Open the door", "Shut the door"),
    ],
)
def test_other_text_at_one_place_is_another_track(reader, tmp_path, texts):
    path = video(tmp_path / "a.mp4", slides(*((text, 0.7) for text in texts)))
    expected = [(text, round(0.7 * n, 2), round(0.7 * n + 0.7, 2)) for n, text in enumerate(texts)]
    assert timed(reader.read_video(path)) == expected


def test_a_price_that_changes_before_a_shaking_camera_is_two_tracks(reader, tmp_path):
    frames = slides(("Bread 4.99", 1), ("Bread 4.49", 1))
    moves = [(2 * n + 4 * np.sin(n), 30 + 5 * np.cos(1.3 * n)) for n in range(len(frames))]
    moved = [
        f.rotate(0, translate=m, fillcolor="white") for f, m in zip(frames, moves, strict=True)
    ]
    tracks = reader.read_video(video(tmp_path / "a.mp4", moved))
    assert timed(tracks) == [("Bread 4.99", 0, 1), ("Bread 4.49", 1, 2)]


@pytest.mark.parametrize("speed", [12, 13, 18])  # each leaves another end of it at the edge
def test_a_line_that_is_wider_than_the_frame_comes_whole(reader, tmp_path, speed):
    text = "Fresh bread from the market garden every morning"
    strip = np.asarray(lettering((1440, 120), [(text, (200, 40))]))
    frames = [strip[:, x : x + 400] for x in range(0, 1000, speed)]
    (track,) = reader.read_video(video(tmp_path / "a.mp4", frames))
    assert track.text == text


def test_rolling_credits_keep_their_lines_apart(reader, tmp_path):
    names = ["Anna Smith", "Music by", "John Smith"]
    roll = lettering((400, 700), [(name, (40, 260 + 60 * n)) for n, name in enumerate(names)])
    frames = [np.asarray(roll)[y : y + 240] for y in range(0, 450, 7)]
    assert [track.text for track in reader.read_video(video(tmp_path / "a.mp4", frames))] == names


def test_a_passer_by_does_not_make_a_line_two(reader, tmp_path):
    frames = [sheet("Fresh Bread") for _ in range(70)]
    for number, frame in enumerate(frames):
        frame.paste("gray", (7 * number - 130, 0, 7 * number - 60, 240))
    assert timed(reader.read_video(video(tmp_path / "a.mp4", frames))) == [("Fresh Bread", 0, 2.33)]


def test_short_subtitles_over_a_moving_picture(reader, tmp_path):
    cues = [
        ("Where is the hotel", 0.1, 0.6),
        ("Behind the market", 0.6, 1.1),
        ("Thank you", 1.3, 1.8),
    ]
    background, frames, font = scenery(960, 240), [], ImageFont.load_default(30)
    for number in range(2 * RATE):
        frames.append(frame := Image.fromarray(background[:, 6 * number : 6 * number + 480]))
        for text, start, end in cues:
            if round(start * RATE) <= number < round(end * RATE):
                style = {"anchor": "mm", "stroke_width": 2, "stroke_fill": "black"}
                ImageDraw.Draw(frame).text((240, 190), text, "white", font, **style)
    found = timed(reader.read_video(video(tmp_path / "a.mp4", frames)))
    assert found == [pytest.approx(cue, abs=0.04) for cue in cues]


def test_an_outline_follows_its_line(reader, tmp_path):
    frames = [lettering((480, 200), [("Hotel", (20 + 8 * n, 60))]) for n in range(RATE)]
    (track,) = reader.read_video(video(tmp_path / "a.mp4", frames))
    lefts = {time: polygon[:, 0].min() for time, polygon in track.polygons.items()}
    assert len(lefts) >= 5
    assert lefts == pytest.approx({time: 20 + 8 * RATE * time for time in lefts}, abs=8)


def test_frames_that_each_misread_a_word_read_it_together():
    faults = [("Hotcl", {"at3": {"e": 0.4}}), ("Hetel", {"at1": {"o": 0.4}}), ("Hote", {})]
    observations = [Observation(seen(text, **doubts), 0.5, False, None) for text, doubts in faults]
    decoder = Decoder(CHARSET)
    assert (
        decoder.text(most_confident(observations, decoder))
        != "Hotel"
        == decoder.text(fused(observations, decoder))
    )


def test_a_still_picture_is_not_searched_again_and_tracks_come_before_the_end(
    tmp_path, monkeypatch
):
    reader, searches, seconds = textkit.Reader(threads=1), [], []
    find = reader.detector.find
    monkeypatch.setattr(reader.detector, "find", lambda image: searches.append(1) or find(image))
    path = video(tmp_path / "a.avi", slides(("Hotel", 2), ("Garden", 4)), "MJPG")
    tracks = reader.read_video(path, progress=lambda done, total: seconds.append((done, total)))
    assert next(tracks).text == "Hotel" and seconds[-1][0] < 3.5
    assert timed(tracks) == [("Garden", 2, 6)] and len(searches) < 6 and seconds[-1] == (6, 6)


def test_options_steer_a_video_too(reader, tmp_path):
    path = video(tmp_path / "a.mp4", slides(("Hotel\nRoom 12", 0.5), ("Hotel\nRoom 47", 0.5)))
    assert timed(reader.read_video(path, pattern=r"^\d+$")) == [("12", 0, 0.5), ("47", 0.5, 1)]
    assert timed(reader.read_video(path, boxes=[(30, 35, 150, 90)])) == [("Hotel", 0, 1)]


@pytest.mark.parametrize("kind", ["GIF", "WEBP"])
def test_an_animation_is_a_video(cli, kind):
    Path("a.img").write_bytes(animation(kind, ["Hotel", "Garden", "Market"], [300, 2000, 100]))
    rows = [line.split("\t") for line in cli("read", "a.img").out.splitlines()]
    assert [(text, start, end) for start, end, _, text in rows] == [
        ("Hotel", "0.000", "0.300"),
        ("Garden", "0.300", "2.300"),
        ("Market", "2.300", "2.400"),
    ]
    assert cli("read", "a.img", "--format", "hocr").out.count('class="ocr_page"') == 3


@needs_ffmpeg
@pytest.mark.parametrize("name", ["vfr.mp4", "vfr.mkv"])
def test_times_follow_a_variable_frame_rate(reader, clip, name):
    slowed = "setpts='if(lt(N,12),N/30,0.4+(N-12)/5)/TB'"
    options = "-vf", slowed, "-vsync", "passthrough", "-preset", "ultrafast"
    ffmpeg("-i", clip, *options, path := clip.with_name(name))
    assert timed(reader.read_video(path)) == [("Fresh Bread", 0, 1.6), ("Hotel Garden", 2.8, 5.8)]


@needs_ffmpeg
def test_a_phones_rotation_tag_is_obeyed(reader, tmp_path):
    path = video(tmp_path / "a.mp4", [np.rot90(frame) for frame in slides(("Hotel", 0.3))])
    # The track's matrix, as a phone that is held upright writes it.
    level, turned = (
        np.array([a, b, 0, -b, a, 0, 0, 0, 2**14], ">i4") * 2**16 for a, b in ((1, 0), (0, 1))
    )
    head, _, tail = path.read_bytes().rpartition(level.astype(">i4").tobytes())
    path.write_bytes(head + turned.astype(">i4").tobytes() + tail)
    ffmpeg("-i", path, "-frames:v", 1, shown := tmp_path / "shown.png")
    (track,) = reader.read_video(path)
    assert Image.open(shown).size == (400, 240)
    assert track.box == pytest.approx(reader(shown).lines[0].box, abs=4)


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_a_video_that_is_cut_off_gives_what_it_has_and_an_error(cli, name):
    path = video(name, slides(*TWO), "MJPG")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    outcome = cli("read", name, code=1)
    assert outcome.out.endswith("\tFresh Bread\n") and f"{name}: cut off after 0." in outcome.err


def test_what_is_no_video_and_what_takes_none_are_refused(cli, reader, clip, photo):
    Path("bad.mp4").write_bytes(clip.read_bytes()[:900])
    assert "bad.mp4: damaged" in cli("read", "bad.mp4", code=1).err
    assert "--format hocr takes none" in cli("read", clip, "--format", "hocr", code=1).err
    assert "is no video" in cli("read", photo, "--format", "srt", code=1).err
    ((_, error),) = reader.read_many([clip])
    assert "read_video" in str(error)


def test_each_format_and_the_drawn_copy(cli, clip, photo):
    video("blank.mp4", slides(("", 0.2)))
    for format_ in ("text", "csv", "xlsx", "srt"):
        files = [clip, "blank.mp4", *[photo] * (format_ != "srt")]
        cli("read", *files, "-o", "out", "--format", format_, "--draw", "drawn", "--resume")
    rows = [json.loads(line) for line in Path("out/results.jsonl").read_text().splitlines()]
    assert [(row["text"], row["start"], row["end"]) for row in rows[:2]] == TWO_TIMED
    assert [row["status"] for row in rows[2:]] == ["empty", "ok"]
    with Path("out/results.csv").open(encoding="utf-8-sig") as file:
        table = [(row["text"], row["start"], row["x1"] != "") for row in csv.DictReader(file)]
    assert table[1:4] == [("Hotel Garden", "0.8", True), ("", "", False), ("Fresh", "", True)]
    assert list(load_workbook("out/results.xlsx").active.values)[2][-2:] == (0.8, 1.3)
    assert Path("out/clip.mp4.txt").read_text().startswith("0.000\t0.600\t")
    assert Path("out/clip.mp4.srt").read_text() == (
        "1\n00:00:00,000 --> 00:00:00,600\nFresh Bread\n\n"
        "2\n00:00:00,800 --> 00:00:01,300\nHotel Garden\n\n"
    )
    drawn, marked = cv2.VideoCapture("drawn/clip.mp4.mp4"), []
    while (frame := drawn.read()[1]) is not None:
        marked.append(bool((frame[..., 1].astype(int) - frame[..., 2] > 80).any()))
    assert marked == [True] * 18 + [False] * 6 + [True] * 15


def test_resume_skips_a_finished_video_and_a_changed_one_replaces_all_its_tracks(cli, clip):
    cli("read", clip, "-o", "out")
    before = Path("out/clip.mp4.txt").stat().st_ino
    cli("read", clip, "-o", "out", "--resume")
    assert Path("out/clip.mp4.txt").stat().st_ino == before
    video(clip, slides(("Market", 0.3)))
    cli("read", clip, "-o", "out", "--resume")
    assert json.loads(Path("out/results.jsonl").read_text())["text"] == "Market"
    Path("out/clip.mp4.txt").write_text("mine")
    assert "--overwrite" in cli("read", clip, "-o", "out", code=1).err


@needs_ffmpeg
def test_a_subtitles_text_is_no_markup(tmp_path):
    texts, writer = (
        ["<b>x</b>", r"{\an8}y", "a < b"],
        writer_named("srt", tmp_path, OutputPaths([])),
    )
    words = [textkit.Word(text, 1, geometry.rectangle(0, 0, 9, 9)) for text in texts]
    with (tmp_path / "a.srt").open("wb") as file:
        writer.write(file, [Result("a", track=textkit.Track((w,), 0, 1, 0, {})) for w in words])
    ffmpeg("-i", tmp_path / "a.srt", "-c:s", "text", tmp_path / "plain.srt")  # which drops markup
    assert (tmp_path / "plain.srt").read_text("utf-8").replace("\u2060", "").splitlines()[
        2:5
    ] == texts


def test_a_terminal_gets_a_progress_bar(cli, clip, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "clip.mp4:   0%" in cli("read", clip, "-o", "out").err


def test_the_video_guide(cli, clip, light, tmp_path):
    printed = follow("docs/video.md", light, tmp_path)
    assert printed.count("Hotel Garden") >= 2 and Path("marked/clip.mp4.mp4").exists()
