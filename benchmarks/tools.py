"""Run one OCR tool in this process, from files to words, and print what it found as JSON.

Usage: python tools.py textkit|rapidocr|openvino|tesseract photos|crops|pages THREADS

Each line of input is a JSON list of paths, and gets a line of output. Of a page, the whole text
is given as one word. Tesseract takes its languages from TESSERACT_LANGUAGES.
"openvino" is RapidOCR on that engine. RapidOCR has an environment of its own, so this file
imports nothing of textkit's unless textkit is the tool.
"""

import csv
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

Words = list[tuple[str, list[list[float]]]]  # each word's text and outline
Tool = Callable[[list[str]], Iterable[Words]]
Turn = Callable[[Iterable[Path]], dict[str, Any]]


def textkit(kind: str, threads: int) -> Tool:
    import cv2

    import textkit

    cv2.setNumThreads(0)  # as `textkit read` does
    if kind == "crops":
        recognizer = textkit.Recognizer.load(threads=threads)
        return lambda paths: ([(reading.text, [])] for reading in recognizer(paths))
    reader = textkit.Reader(threads=threads)
    if kind == "pages":
        return lambda paths: ([(scene.text, [])] for _, scene in reader.read_many(paths))
    return lambda paths: (
        [(word.text, word.polygon.tolist()) for word in scene.words]
        for _, scene in reader.read_many(paths)
    )


def on_openvino(threads: int) -> dict[str, Any]:
    """RapidOCR's settings for its own graphs under OpenVINO, in bf16 where the CPU has it."""
    import rapidocr

    models = Path(rapidocr.__file__).with_name("models")
    settings: dict[str, Any] = {"EngineConfig.openvino.inference_num_threads": threads}
    if "avx512_bf16" in Path("/proc/cpuinfo").read_text():
        settings["EngineConfig.openvino.inference_precision_hint"] = "bf16"
    for stage in ("Det", "Cls", "Rec"):
        (graph,) = models.glob(f"*{stage.lower()}*.onnx")
        settings[f"{stage}.engine_type"] = rapidocr.EngineType.OPENVINO
        settings[f"{stage}.model_path"] = str(graph)
    # In a process of its own, so that ONNX Runtime adds nothing to this one's memory.
    script = "import sys, onnxruntime; session = onnxruntime.InferenceSession(sys.argv[1]); "
    script += "print(session.get_modelmeta().custom_metadata_map['character'], end='')"
    if not (keys := Path(sys.prefix, f"{graph.stem}.txt")).exists():
        keys.write_bytes(subprocess.check_output([sys.executable, "-c", script, graph]))
    return settings | {"Rec.rec_keys_path": str(keys)}


def rapidocr(kind: str, threads: int, openvino: bool = False) -> Tool:
    import cv2
    from rapidocr import RapidOCR

    cv2.setNumThreads(threads)
    settings = {"EngineConfig.onnxruntime.intra_op_num_threads": threads}
    settings |= on_openvino(threads) if openvino else {}
    engine = RapidOCR(params=settings | {"Global.log_level": "error"})

    def read(path: str) -> Words:
        if kind == "crops":
            return [("".join(engine(cv2.imread(path), use_det=False, use_cls=False).txts), [])]
        if kind == "pages":
            return [("\n".join(engine(cv2.imread(path)).txts or ()), [])]
        found = engine(cv2.imread(path), return_word_box=True)
        lines = found.word_results if found.txts else ()
        return [(text, box) for line in lines for text, _, box in line if box]

    return lambda paths: map(read, paths)


def tesseract(kind: str, threads: int) -> Tool:
    crops, languages = kind == "crops", os.environ.get("TESSERACT_LANGUAGES", "eng")
    options = ["-l", languages] if kind == "pages" else ["--psm", "8" if crops else "11", "tsv"]

    def read(paths: list[str]) -> list[Words]:
        # Given a list of files, it loads its model once, as the others do.
        table = subprocess.run(
            ["tesseract", "-", "-", *options],
            input="\n".join(paths),
            env=os.environ | {"OMP_THREAD_LIMIT": str(threads)},
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        if kind == "pages":
            return [[(text, [])] for text in table.split("\f")[: len(paths)]]
        pages: list[Words] = [[] for _ in paths]
        for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["text"].strip() and (crops or float(row["conf"]) >= 50):
                x, y, width, height = (int(row[key]) for key in ("left", "top", "width", "height"))
                box = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]
                pages[int(row["page_num"]) - 1].append((row["text"], box))
        return pages

    return read


def peak_megabytes() -> float:
    # `ru_maxrss` of this process would start from the size of the one that launched it.
    own = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return max(int(own), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024


@contextmanager
def launched(python: str, tool: str, kind: str, threads: int) -> Iterator[Turn]:
    """This file in a process that keeps its models loaded from turn to turn."""
    command = [python, __file__, tool, kind, str(threads)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def turn(paths: Iterable[Path]) -> dict[str, Any]:
            process.stdin.write(json.dumps(list(map(str, paths))).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield turn


def run(python: str, tool: str, kind: str, threads: int, paths: Iterable[Path]) -> dict[str, Any]:
    """One turn in a new process. "process" is the time from its start to its end."""
    started = time.perf_counter()
    with launched(python, tool, kind, threads) as turn:
        done = turn(paths)
    return done | {"process": time.perf_counter() - started}


def main(name: str, kind: str, threads: str) -> None:
    tools = {"textkit": textkit, "rapidocr": rapidocr, "tesseract": tesseract}
    make = (tools | {"openvino": partial(rapidocr, openvino=True)})[name]
    tool = make(kind, int(threads))
    for line in sys.stdin:
        started = time.perf_counter()
        words = list(tool(json.loads(line)))
        done = {"seconds": time.perf_counter() - started, "megabytes": peak_megabytes()}
        print(json.dumps(done | {"words": words}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
