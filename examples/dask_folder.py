"""Read a folder of photos on a Dask cluster.

Usage: python dask_folder.py FOLDER [SCHEDULER]      With no scheduler, it starts a local one.
"""

import json
import sys
from pathlib import Path
from typing import Any

from dask.distributed import Client

import textkit


def read(path: str, reader: textkit.Reader) -> dict[str, Any]:
    try:
        return reader(path).to_dict()
    except textkit.TextkitError as error:
        return {"source": path, "status": "failed", "error": str(error)}


def main(folder: str, scheduler: str | None = None) -> None:
    suffixes = {".jpg", ".jpeg", ".png", ".webp"}
    paths = sorted(str(path) for path in Path(folder).rglob("*") if path.suffix.lower() in suffixes)
    local = {
        "host": "127.0.0.1",
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
    }
    with Client(scheduler) if scheduler else Client(**local) as client:
        # A reader travels as the names of its models, and each worker loads them once.
        reader = client.scatter(textkit.Reader(threads=1), broadcast=True, hash=False)
        for future in client.map(read, paths, reader=reader):
            print(json.dumps(future.result()))


if __name__ == "__main__":
    main(*sys.argv[1:])
