"""The memory that a container or a scheduler allows this process.

psutil does not read control groups. Dask reads only the topmost, and so misses the limit of a SLURM
job or a systemd unit.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path, PurePosixPath


def control_group_memory(root: Path = Path("/")) -> float:
    """In bytes, the lowest limit of the process's control group and those above it."""
    limit = inf
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # no limit is an absent file, or the word "max"
            limit = min(limit, int(file.read_text()))
    return limit


def _limit_files(root: Path) -> Iterator[Path]:
    try:
        memberships = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for line in memberships:
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            if not controllers:  # version 2
                yield root / "sys/fs/cgroup" / level / "memory.max"
            elif "memory" in controllers.split(","):
                yield root / "sys/fs/cgroup/memory" / level / "memory.limit_in_bytes"
