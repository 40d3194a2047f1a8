"""Debian's Open MPI and MPICH, started by srun and by their own launchers."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import TESTS, wait_for

CONFS = ["""
ClusterName=alpha
KillWait=1
NodeName=a[1-4] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""]
LAUNCHERS = {"openmpi": "mpirun.openmpi --allow-run-as-root", "mpich": "mpiexec.mpich"}


@pytest.fixture(scope="module", params=LAUNCHERS)
def program(request, system):
    path = system.work / request.param
    subprocess.run([f"mpicc.{request.param}", TESTS / "e2e/programs/allreduce.c", "-o", path], check=True)
    return path


def listening_ports(pids):
    files = {os.readlink(path) for pid in pids for path in Path(f"/proc/{pid}/fd").iterdir() if path.exists()}
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [int(row[1].split(":")[1], 16) for row in sockets if row[3] == "0A" and f"socket:[{row[9]}]" in files]


def test_eight_ranks_on_four_nodes_form_one_world_without_an_mpi_option(system, program):
    assert system.out("srun", "-N4", "-n8", program) == "size 8 sum 28"


def test_ranks_find_each_other_behind_a_script_dealt_in_turn_and_whichever_type_is_named(system, program):
    wrapper = system.write("wrapper", f"#!/bin/sh\nexec 3</dev/null\n{program}\n")

    assert system.out("srun", "--mpi=pmi2", "-N2", "-n3", "-m", "cyclic", wrapper) == "size 3 sum 3"


def test_two_components_form_one_world(system, program):
    assert system.out("srun", "-n2", ":", "-N3", "--ntasks-per-node=2", program) == "size 8 sum 28"


def test_the_librarys_own_launcher_uses_the_whole_allocation(system, program):
    launcher = LAUNCHERS[program.name]
    # A launcher may copy its own variables to the ranks, so they ask the daemon that started them.
    where = system.write("where", "#!/bin/sh\ntr '\\0' '\\n' </proc/$PPID/environ | sed -n 's/^SLURMD_NODENAME=//p'\n")
    system.submit("-W", "-N4", "--ntasks-per-node=2", "-o", "own.out", "--wrap",
                  f"{launcher} {program} && {launcher} {where} | sort | uniq -c | xargs")

    assert system.wait_file("own.out") == "size 8 sum 28\n2 a1 2 a2 2 a3 2 a4\n"


@pytest.mark.parametrize("mishap, status", [("abort", 7), ("crash", 9)])
def test_a_rank_that_fails_ends_the_step_with_its_status(system, program, mishap, status):
    before = set(Path("/dev/shm").glob("skerry-*"))

    assert system.run("srun", "-N2", "-n2", program, mishap).returncode == status
    wait_for(set(), lambda: set(Path("/dev/shm").glob("skerry-*")) - before)


@pytest.mark.parametrize("nodes", [1, 2])
def test_ranks_do_not_wait_for_a_task_that_never_joins(system, program, nodes):
    errors = system.fails("srun", f"-N{nodes}", "-n2", "sh", "-c", f"[ $SLURM_PROCID = 1 ] || exec {program}")

    assert "task 1 has ended without calling MPI_Init" in errors or "the others wait for them in MPI" in errors


def test_a_step_without_mpi_starts_no_server(system):
    siblings = system.out("srun", "sh", "-c", "ps -o comm= --ppid $PPID")

    assert "skerry-pmix" not in siblings and "sh" in siblings


def test_none_withdraws_the_offer_of_an_outer_step_too(system):
    variables = system.out("srun", "-n1", "srun", "--overlap", "--mpi=none", "env")

    assert "PMI_FD=" not in variables and "PMIX_" not in variables


@pytest.mark.root
def test_the_pmix_server_hangs_up_on_other_users_and_goes_on_serving_its_own(system, program):
    knock = ("import socket, sys\n"
             "for port in sys.argv[1:]: assert socket.create_connection(('127.0.0.1', int(port))).recv(1) == b''")
    os.mkfifo(system.work / f"go.{program.name}")
    script = f"echo $PPID ${{PMIX_SERVER_URI4##*:}} >port.{program.name}; cat go.{program.name}; exec {program}"
    with system.spawn("srun", "-Q", "sh", "-c", script) as srun:
        shepherd, port = system.wait_file(f"port.{program.name}").split()
        system.out("python3", "-c", knock, port, user="games")
        ports = listening_ports(Path(f"/proc/{shepherd}/task/{shepherd}/children").read_text().split())
        assert len(ports) == 2
        system.out("python3", "-c", knock, *ports, user="games")
        system.wait_reader(f"go.{program.name}").close()

        assert srun.communicate()[0] == "size 1 sum 0\n"
