"""What the jobs write down about themselves, which is the truth that the system is held to."""

from dataclasses import dataclass
from pathlib import Path

# Each line is one short append, so lines never mix. Arguments: how long to sleep, and how many steps to run.
SCRIPT = """#!/bin/bash
note() {{
    echo "$1 $SLURM_JOB_NAME ${{SLURM_ARRAY_TASK_ID:--}} ${{SLURM_RESTART_COUNT:-0}} $SLURM_CLUSTER_NAME" \\
        "${{SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}} $PPID $EPOCHREALTIME" >>{record}
}}
export -f note
trap "note killed; exit 1" TERM
note start
for ((step = 0; step < $2; step++)); do
    {srun} bash -c "note step$step.\\$SLURM_PROCID" && note "joined$step"
done
[ "$1" = 0 ] || {{ sleep "$1" & wait $! || {{ note killed; exit 1; }}; }}
note end
"""


@dataclass(frozen=True)
class Note:
    event: str  # start, end, killed, stepSTEP.RANK, or joinedSTEP once srun has succeeded
    name: str  # of the submission
    task: str  # "-" outside an array
    run: int
    cluster: str
    job: str
    shepherd: int
    time: float


def parse(line: str) -> Note:
    event, name, task, run, cluster, job, shepherd, time = line.split()
    return Note(event, name, task, int(run), cluster, job, int(shepherd), float(time))


def read_notes(record: Path, last_bytes: int | None = None) -> list[Note]:
    with record.open() as file:
        if last_bytes and record.stat().st_size > last_bytes:
            file.seek(record.stat().st_size - last_bytes)
            file.readline()
        return [parse(line) for line in file if line.endswith("\n")]
