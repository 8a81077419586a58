"""The experiments that come with textkit. Listing them needs no training library."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# In a wheel the configs are inside the package; in a checkout they are beside it.
CONFIGS = next(
    path for path in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if path.is_dir()
)


def experiments() -> list[str]:
    folder = CONFIGS / "experiment"
    return sorted(p.relative_to(folder).with_suffix("").as_posix() for p in folder.rglob("*.yaml"))
