from math import inf

import pytest

from clinrank_workers import cgroups

UNIT = "system.slice/clinrank.service"
V1 = "4:memory:/{0}\n3:cpu,cpuacct:/{0}\n1:name=systemd:/{0}\n"
V1_UNLIMITED = "9223372036854771712"


@pytest.mark.parametrize(
    ("membership", "files", "limits"),
    [
        ("0::/\n", {"memory.max": "1000", "cpu.max": "150000 100000"}, (1000, 2)),
        ("0::/\n", {"memory.max": "max", "cpu.max": "max 100000"}, (inf, inf)),
        (
            f"0::/{UNIT}\n",
            {
                f"{UNIT}/memory.max": "3000",
                "system.slice/memory.max": "2000",
                f"{UNIT}/cpu.max": "100000 100000",
            },
            (2000, 1),
        ),
        (
            V1.format(UNIT),
            {
                "memory/memory.limit_in_bytes": V1_UNLIMITED,
                f"memory/{UNIT}/memory.limit_in_bytes": "500",
                f"cpu/{UNIT}/cpu.cfs_quota_us": "300000",
                f"cpu/{UNIT}/cpu.cfs_period_us": "100000",
            },
            (500, 3),
        ),
        (
            V1.format("docker/abc"),
            {
                "memory/memory.limit_in_bytes": "700",
                "cpu/cpu.cfs_quota_us": "-1",
                "cpu/cpu.cfs_period_us": "100000",
            },
            (700, inf),
        ),
    ],
    ids=["v2 container", "v2 unlimited", "v2 systemd", "v1 systemd", "v1 container"],
)
def test_the_tightest_limit_is_found(tmp_path, membership, files, limits):
    written = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (written | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (cgroups.memory_limit(tmp_path), cgroups.core_limit(tmp_path)) == limits


def test_a_system_without_cgroups_has_no_limit(tmp_path):
    assert cgroups.memory_limit(tmp_path) == cgroups.core_limit(tmp_path) == inf
