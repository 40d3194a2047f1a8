"""The limits in docs/limits.md: input past each is refused by name, before the memory that it asks for is taken."""

import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

import wire
from wire import Session, message

CONFS = ["""ClusterName=alpha
GresTypes=gpu
MessageTimeout=90
NodeName=n[1-2] CPUs=2 Feature=x
PartitionName=p Nodes=ALL Default=YES
"""]

# Far below what any of these would take if it were carried out, and above what the sanitizer needs for itself.
CAP_MB = 400
TURNS = 32
DIRECTORY, JOB_FINISH = 1, 128
VERB, BODY, KEY, CLUSTER = 1, 2, 6, 8


def repeated(item, count, between=","):
    return between.join([item] * count)


def directive(option):
    return ["sbatch"], f"#!/bin/sh\n#SBATCH {option}\n"


def command(*words):
    return list(words), None


CASES = {
    "host range": (command("scontrol", "show", "hostnames", "n[1-999999999999]"), "more than 250000 hosts"),
    "host range in a job": (directive("-w n[1-999999999999]"), "more than 250000 hosts"),
    "host ranges multiplied": (directive("-x a[1-9999]b[1-9999]c[1-9999]"), "more than 250000 hosts"),
    "host name": (command("scontrol", "show", "hostnames", "n" * 300), "longer than 255 characters"),
    "script": ((["sbatch"], "#!/bin/sh\n" + "#" * (4 << 20)), "limit of 4194304 bytes"),
    "endless script": (command("sbatch", "/dev/zero"), "limit of 4194304 bytes|NUL"),
    "options": (directive("--comment=" + "x" * (512 << 10)), "options may take at most 524288 bytes"),
    "components": (directive(repeated("-n1", 129, " hetjob ")), "more than 128 components"),
    "array": (directive("--array=0-999999999999"), "must be below"),
    "array past MaxArraySize": (directive("--array=0-1001"), "must be below 1001"),
    "dependencies": (directive("-d afterok:" + repeated("1", 10001, ":")), "at most 10000 others"),
    "aftercorr": (directive("-a 0-1000 -d aftercorr:" + repeated("1", 33, ":")), "at most 32 others"),
    "constraint depth": (directive("-C " + "(" * 100000 + "x"), "nested more than 16 deep"),
    "constraint terms": (directive("-C " + repeated("x", 257, "|")), "more than 256 terms"),
    "partitions": (directive("-p " + repeated("p", 100000)), "at most 256 partitions"),
    "licences": (directive("-L " + ",".join(f"l{n}" for n in range(50000))), "at most 256 licences"),
    "kinds of GRES": (directive("--gres=" + ",".join(f"gpu:t{n}:1" for n in range(33))), "at most 32 kinds"),
    "tasks": (directive("-O -n 2000000000"), "exceeds the 67108864 allowed"),
    "CPU masks": (command("srun", "--cpu-bind=map_cpu:" + repeated("0*8192", 1000), "true"), "more than 65536 items"),
    "filter": (command("squeue", "-n", ",".join(map(str, range(4097)))), "at most 4096 names"),
    "columns": (command("squeue", "-o", "%i" * 1001), "at most 1000 columns"),
    "width": (command("squeue", "-o", "%999999999999i"), "at most 10000 characters"),
    "account name": (command("sacctmgr", "-i", "add", "account", "a" * 129), "longer than 128 bytes"),
    "records": (command("sacctmgr", "-i", "add", "user", ",".join(f"u{n}" for n in range(1000)),
                        "account=" + ",".join(f"a{n}" for n in range(1000))), "may add 100000 records"),
}


def capped(system, **variables):
    return {"ASAN_OPTIONS": f"{system.env['ASAN_OPTIONS']}:hard_rss_limit_mb={CAP_MB}:max_allocation_size_mb={CAP_MB}",
            **variables}


def peak_mb(system, service):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{system.pid(service)}/status").read_text())[1]) // 1024


@pytest.fixture(autouse=True)
def daemons_stay_under_the_cap(system):
    yield
    assert max(peak_mb(system, service) for service in ("ctld-alpha", "fedd", "dbd")) < CAP_MB


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_by_name(system, case):
    (words, script), reason = CASES[case]
    complaint = system.fails(*words, input=script, env=capped(system))
    assert re.search(reason, complaint) and len(complaint) < 1000, complaint[:1000]


def test_an_environment_past_its_limit_is_refused(system):
    large = {f"V{number}": "x" * 100000 for number in range(20)}
    script = system.write("export.sh", f"#!/bin/sh\n#SBATCH --export=ALL,MORE={'x' * 200000}\n")
    assert "the limit is 2097152" in system.fails("sbatch", script, env=capped(system, **large))


def test_array_tasks_cannot_be_named_over_and_over(system):
    array = system.submit("-H", "--array=0-9", "--wrap=true")
    assert "too many array tasks" in system.fails("scancel", *(f"{array}_[{n}-4000000]" for n in range(12)))


@pytest.mark.parametrize("text, reason", [
    ("Include bad.conf\n", "nested more than 10 deep"),
    ("Include empty.conf\n" * 1001, "more than 1000 files"),
    ("#" * (16 << 20) + "\n", "limit of 16777216 bytes"),
], ids=["depth", "files", "size"])
def test_a_configuration_past_a_limit_is_refused(system, text, reason):
    system.write("empty.conf", "")
    assert reason in system.fails("sinfo", env=capped(system, SLURM_CONF=str(system.write("bad.conf", text))))


def send(system, stack, user, fields):
    session, link = Session(), stack.enter_context(wire.connect(wire.setting(system, "FeddPort")))
    link.sendall(session.credential(system, user=user) + session.seal(message(fields)))
    return session, link


@pytest.mark.root
def test_a_user_who_floods_waits_behind_their_own_requests_and_others_do_not(system):
    with ExitStack() as stack:
        with system.paused("ctld-alpha"):
            flood = [send(system, stack, "nobody", {VERB: JOB_FINISH, BODY: message({1: 999}), KEY: os.urandom(16),
                                                    CLUSTER: b"alpha"}) for _ in range(TURNS + 8)]
            assert not any(session.hear(link) for session, link in flood)
            flooder, flooders_link = send(system, stack, "nobody", {VERB: DIRECTORY})
            other, others_link = send(system, stack, "root", {VERB: DIRECTORY})
            assert b"alpha" in other.hear(others_link)
            assert not flooder.hear(flooders_link)
            for _, link in flood[::4][:4]:
                link.close()
        assert b"alpha" in flooder.answer(flooders_link)
        assert all(b"999" in session.answer(link) for session, link in flood if link.fileno() >= 0)
