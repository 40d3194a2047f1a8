"""The controller's core gives the same bytes for the same inputs, wherever its memory lies."""

import os
import random
import subprocess

from harness import BUILD

# For the sanitizer's allocator, the C library's and GLib's.
ALLOCATORS = [
    {"ASAN_OPTIONS": "redzone=16:quarantine_size_mb=0", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
     "G_SLICE": "always-malloc"},
    {"ASAN_OPTIONS": "redzone=128:quarantine_size_mb=8", "GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=256",
     "G_SLICE": "always-malloc,debug-blocks"},
]


def outputs(*command):
    return [subprocess.run(command, env=os.environ | settings, check=True, capture_output=True, timeout=600).stdout
            for settings in ALLOCATORS]


def test_every_batch_is_the_same_under_another_allocator():
    first, second = outputs(BUILD / "unit/cluster_determinism_test")
    assert first.count(b"\ndigest ") == 4
    assert first == second


def test_a_simulation_of_three_clusters_is_the_same_under_another_allocator(tmp_path):
    dice = random.Random(1)
    for name in "abc":
        (tmp_path / f"{name}.conf").write_text(
            f"ClusterName={name}\nPriorityType=priority/multifactor\nPriorityWeightFairshare=1000\n"
            "NodeName=n[1-8] CPUs=2\nPartitionName=all Nodes=ALL Default=YES MaxTime=60\n")
    (tmp_path / "trace.swf").write_text("".join(
        f"{number} {number // 4 * 20} -1 {dice.randint(30, 600)} {dice.randint(1, 12)} -1 -1 -1 -1 -1 1 "
        f"{(user := dice.randint(1, 6))} {user} -1 -1 -1 -1 -1\n" for number in range(1, 301)))

    first, second = outputs(BUILD / "bin/skerry", "simulate", "--json", "--jobs", *sorted(tmp_path.iterdir()))

    assert first.count(b'"start"') == 300
    assert first == second
