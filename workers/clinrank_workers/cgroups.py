"""The limits that a container or a systemd unit puts on this process, under cgroup v1 or v2."""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil, inf
from pathlib import Path


def memory_limit(root: Path = Path("/")) -> float:
    """Return the bytes at which the kernel would kill or throttle this process, or infinity."""
    limits = [inf]
    for folder in _groups(root, "memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # not this version's file, or "max"
                limits.append(int((folder / name).read_text()))
    return min(limits)


def core_limit(root: Path = Path("/")) -> float:
    """Return the CPU quota in whole cores, or infinity."""
    limits = [inf]
    for folder in _groups(root, "cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                words = " ".join((folder / name).read_text() for name in names).split()
                quota, period = map(int, words)
                limits.append(ceil(quota / period) if quota > 0 else inf)
    return min(limits)


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folders of this process's group and of the groups above it; all their limits hold.

    In a container the group's own path may not exist, and its files are then at the top.
    """
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if not controllers or controller in controllers.split(","):
            top = root / "sys/fs/cgroup" / (controller if controllers else "")
            group = Path(path.lstrip("/"))
            yield from (top / step for step in (group, *group.parents))
