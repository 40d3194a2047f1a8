"""libskerry, as a program outside this tree gets it: installed, and found by pkg-config."""

import os
import pwd
import re
import shutil
import subprocess
from collections import namedtuple

import pytest
from harness import ALPHA, BETA, TESTS, install, public_folder, wait_until

CONFS = (ALPHA, BETA + "MinJobAge=2\n")
BAD_INPUT, REFUSED, DENIED, NO_SUCH_JOB, UNAVAILABLE, FAILED = range(1, 7)
ME = pwd.getpwuid(os.getuid()).pw_name
Job = namedtuple("Job", "id cluster name user account partition state reason nodes ended exit submit start end")


def output(*argv, **options):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def prefix():
    folder = public_folder()
    install(folder, "library", "development")
    flags = output("pkg-config", "--cflags", "--libs", "skerry", env={"PKG_CONFIG_PATH": folder / "lib/pkgconfig"})
    for source in (TESTS.parent / "docs/examples/chain.c", TESTS / "e2e/programs/library_calls.c"):
        output("cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsanitize=address,undefined", source,
               "-o", folder / source.stem, *flags.split(), f"-Wl,-rpath,{folder}/lib")
    yield folder
    shutil.rmtree(folder)


class Library:
    def __init__(self, system, prefix):
        self.system, self.program = system, prefix / "library_calls"

    def __call__(self, *words):
        return self.system.out(self.program, "", *words)

    def jobs(self, *words):
        return [Job(*line.split("|")) for line in self(*words).splitlines()]

    def fails(self, *words, conf="", **options):
        done = self.system.run(self.program, conf, *words, **options)
        assert done.stdout == ""
        return done.returncode, done.stderr


@pytest.fixture
def library(system, prefix):
    return Library(system, prefix)


def test_only_the_calls_in_the_header_are_exported(prefix):
    header = (prefix / "include/skerry.h").read_text()
    exported = re.findall(r" [^A] (\w+)", output("nm", "-D", "--defined-only", prefix / "lib/libskerry.so"))
    assert sorted(exported) == sorted(re.findall(r"\b(skerry_\w+)\(", header))
    assert re.findall("#include (.*)", header) == ["<stdbool.h>", "<stdint.h>"]
    output("c++", "-fsyntax-only", "-Wall", "-Werror", "-x", "c++", prefix / "include/skerry.h")


def test_the_example_chains_two_jobs_and_cancels_the_second_if_the_first_fails(system, prefix):
    assert system.lines(prefix / "chain", "echo one >chained", "echo two >>chained") == [
        "first: COMPLETED, exit code 0", "second: COMPLETED, exit code 0"]
    assert (system.work / "chained").read_text() == "one\ntwo\n"

    done = system.run(prefix / "chain", "exit 3", "true")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.splitlines() == [
        "first: FAILED, exit code 3", "second: PENDING, DependencyNeverSatisfied", "second: CANCELLED, exit code 0"]


def test_a_script_gets_its_directives_arguments_environment_and_umask(system, library):
    system.write("job.sh", '#!/bin/sh\n#SBATCH -J scripted -o scripted.out -N 2\necho "$1 $TZ $(umask)"\n')
    name = library("submit", "job.sh", "a b")
    [job] = library.jobs("wait", name)

    assert name == f"{job.id};alpha"
    assert (system.work / "scripted.out").read_text() == "a b UTC 0022\n"
    fields = "jobid,cluster,jobname,user,account,partition,state,reason,nodelist,exitcode,submit,start,end"
    assert "|".join(job[:9] + job[10:]) == system.recorded(job.id, fields, env={"SLURM_TIME_FORMAT": "%s"})
    assert job.ended == "1"


def test_tasks_and_components_are_listed_and_cancelled_by_name(library):
    array = library("submit", "-H", "-a", "1-4", "--wrap", "true").split(";")[0]
    pair = library("submit", "-H", "-n1", ":", "-n2", "--wrap", "true").split(";")[0]
    library("cancel", f"{array}_4")

    assert {job.id: job.state for job in library.jobs("query", array)} == {
        f"{array}_[1-3]": "PENDING", f"{array}_4": "CANCELLED"}
    assert [(job.id, job.nodes, job.ended, job.start, job.end) for job in library.jobs("query", pair)] == [
        (f"{pair}+{part}", "", "0", "0", "0") for part in (0, 1)]
    assert {f"{array}_[1-3]", f"{pair}+1"} <= {job.id for job in library.jobs("query") if job.user == ME}
    for _ in range(2):
        library("cancel", pair)
    assert [job.state for job in library.jobs("wait", pair)] == ["CANCELLED"] * 2


def test_a_job_that_has_left_another_clusters_queue_is_found_in_accounting(system, library):
    name = library("submit", "-M", "beta", "-a", "0-2", "--wrap", "exit $((SLURM_ARRAY_TASK_ID % 2 * 7))")
    array = name.split(";")[0]
    [worst] = library.jobs("wait", name)
    wait_until(lambda: not system.out("squeue", "-h", "-t", "all", cluster="beta"))

    assert (worst.id, worst.cluster, worst.exit) == (f"{array}_1", "beta", "7:0")
    assert library.jobs("wait", array) == [worst]
    assert [job.state for job in library.jobs("query", array)] == ["COMPLETED", "FAILED", "COMPLETED"]


@pytest.mark.parametrize("script, ending", [
    ("[ $SLURM_ARRAY_TASK_ID = 0 ] && kill -9 $$; exit 1", "1:0"),
    ("kill -$((1 + SLURM_ARRAY_TASK_ID * 8)) $$", "0:9"),
])
def test_the_worst_task_is_the_one_that_skerry_wait_names_in_the_queue_and_after(system, library, script, ending):
    kept, purged = (library("submit", "-M", name, "-a", "0-1", "--wrap", script) for name in ("alpha", "beta"))
    wait_until(lambda: not system.out("squeue", "-h", "-t", "all", cluster="beta"))

    for name in kept, purged:
        [worst] = library.jobs("wait", name)
        assert (worst.id, worst.exit) == (name.split(";")[0] + "_1", ending)
        assert system.run("skerry", "wait", name).stdout.split()[-1] == ending


@pytest.mark.parametrize("words, status, cause", [
    (["submit", "--colour", "--wrap", "true"], BAD_INPUT, "--colour"),
    (["submit", "--help"], BAD_INPUT, "--help"),
    (["submit", "-V"], BAD_INPUT, "'V'"),
    (["submit", "--wait", "--wrap", "true"], BAD_INPUT, "skerry_wait"),
    (["submit", "--test-only", "--wrap", "true"], BAD_INPUT, "--test-only"),
    (["submit"], BAD_INPUT, "neither a script nor --wrap"),
    (["submit", "missing.sh"], FAILED, "missing.sh"),
    (["submit", "-p", "nowhere", "--wrap", "true"], REFUSED, "Invalid partition name"),
    (["query", "12.batch"], BAD_INPUT, '"12.batch"'),
    (["query", "12;all"], BAD_INPUT, "only one cluster"),
    (["query", "12;gamma"], REFUSED, '"gamma"'),
    (["query", "999999"], NO_SUCH_JOB, "no job 999999"),
    (["wait", "999999"], NO_SUCH_JOB, "no job 999999"),
    (["wait", "12_3"], BAD_INPUT, "only part of a job"),
    (["wait"], BAD_INPUT, "no job is named"),
    (["cancel", "999999"], NO_SUCH_JOB, "999999"),
    (["cancel"], BAD_INPUT, "no job is named"),
])
def test_a_failure_has_a_status_and_a_cause(library, words, status, cause):
    got, text = library.fails(*words)
    assert got == status and cause in text


@pytest.mark.root
def test_another_users_job_cannot_be_cancelled(library):
    assert library.fails("cancel", library("submit", "-H", "--wrap", "true"), user="nobody")[0] == DENIED


def test_connecting_says_what_is_missing(system, library):
    assert library.fails("query", conf="absent.conf")[0] == FAILED
    hasty = system.write("hasty.conf", system.conf("alpha").read_text() + "MessageTimeout=1\n")
    system.kill("fedd")
    status, text = library.fails("query", conf=hasty)
    system.up()
    assert status == UNAVAILABLE and "could not reach fedd" in text
