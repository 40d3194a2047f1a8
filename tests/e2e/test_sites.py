"""Three sites, each with its own munge key, signing key, bus and fedd. dbd is at alpha."""

import json
import shutil
import signal
from contextlib import contextmanager
from itertools import islice

import pytest

import wire
from harness import TESTS, System, wait_for, wait_until

SITES = ("alpha", "beta", "gamma")
USER = "nobody"  # the one user that every host has with a uid that the map admits by default


@pytest.fixture(scope="module")
def sites():
    confs = [f"ClusterName={name}\nNodeName={name[0]}[1-2] CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n"
             for name in SITES]
    with System(*confs, sites=True) as system:
        system.up()
        system.admin("add", "account", "shared")
        system.admin("add", "user", USER, "account=shared")
        yield system


def submit(sites, at, to, script, *options):
    return sites.submit("-M", to, "--chdir", sites.work, *options, "--wrap", script, user=USER, cluster=at)


def finished(sites, job, cluster):
    wait_for("COMPLETED", lambda: sites.queued(job, cluster=cluster))


@contextmanager
def trusting(sites, site, peer, services, *grants):
    """Changes what a site grants a peer, for a while."""
    def apply(*options):
        sites.out("skerry", "site", "trust", sites.dir / f"bus-{peer}/{peer}.card", *options, cluster=site)
        for service in services:
            sites.kill(service, signal.SIGTERM)
        sites.up()

    apply(*grants)
    yield
    apply("--users=same", "--min-uid=1000", "--accounting-rights=no")


def test_status_shows_every_site(sites):
    rows = [line.split("|") for line in sites.lines("skerry", "status", "-nP", cluster="gamma")]
    assert [" ".join(row[:2]) for row in rows] == ["alpha fedd", "alpha dbd", "alpha ctld", "beta fedd", "beta ctld",
                                                   "gamma fedd", "gamma ctld"]
    assert {row[3] for row in rows} == {"UP"}


def test_one_sites_credential_is_no_good_at_another(sites):
    port = wire.setting(sites, "FeddPort", "beta")
    conf = sites.write("mixed.conf", f"Include {sites.conf('alpha')}\nFeddPort={port}\n")
    assert "Invalid authentication credential" in sites.fails("sinfo", env={"SLURM_CONF": str(conf)})


@pytest.mark.root
def test_a_pipeline_crosses_all_three_sites(sites):
    first = submit(sites, "beta", "alpha", "echo $SLURM_CLUSTER_NAME $(id -un) >>pipeline", "-H")
    second = submit(sites, "alpha", "beta", "echo $SLURM_CLUSTER_NAME $(id -un) >>pipeline", f"-dafterok:{first}")
    third = submit(sites, "beta", "gamma", "echo $SLURM_CLUSTER_NAME $(id -un) >>pipeline", f"-dafterok:{second}")
    sites.out("scontrol", "release", first, user=USER, cluster="gamma")
    finished(sites, third, "gamma")
    assert (sites.work / "pipeline").read_text().splitlines() == [f"{name} {USER}" for name in SITES]
    assert sites.recorded(third, "cluster,user,state", user=USER, cluster="gamma") == f"gamma|{USER}|COMPLETED"


@pytest.mark.root
def test_only_the_script_and_what_is_named_travel(sites):
    env = {"TOKEN": "secret", "SIZE": "3"}
    job = sites.submit("-M", "beta", "--export=ALL,SIZE", f"--chdir={sites.work}", "-o", "travel",
                       "--wrap", 'echo "[$TOKEN] $SIZE $PWD"', user=USER, env=env)
    finished(sites, job, "beta")
    assert (sites.work / "travel").read_text() == f"[] 3 {sites.work}\n"

    homebody = sites.submit("-M", "beta", "-H", "--wrap=true", user=USER)
    assert sites.queued(homebody, "%Z", cluster="beta") == sites.out("sh", "-c", "echo ~", user=USER)
    sites.out("scancel", homebody, user=USER)


@pytest.mark.root
def test_srun_crosses_sites_through_the_relays(sites):
    text = "a line of input\n" * 100_000
    command = ["srun", "-M", "gamma", f"--chdir={sites.work}", "sh", "-c", "cat; echo $SLURM_CLUSTER_NAME; exit 3"]
    done = sites.run(*command, input=text, user=USER, cluster="beta")
    assert (done.returncode, done.stdout) == (3, text + "gamma\n"), done.stderr


@pytest.mark.root
def test_a_step_at_another_site_starts_here_if_told_to(sites):
    assert sites.out("salloc", "-Q", "-M", "gamma", "srun", "--chdir=.", "pwd", user=USER) == str(sites.work)


@pytest.mark.root
def test_a_job_leaves_its_site_only_if_asked_and_takes_only_its_script(sites):
    wall = sites.submit("-N2", "--exclusive", "--wrap", "sleep 600")
    sites.wait_state(wall, "RUNNING")
    homebody = sites.submit("--wrap=true", user=USER)
    anywhere = ["-M", "alpha,gamma", f"--chdir={sites.work}"]
    rover = sites.submit(*anywhere, "-o", "rover", "--wrap", 'echo "[$TOKEN] $SLURM_CLUSTER_NAME"', user=USER,
                         env={"TOKEN": "secret"})

    assert sites.wait_file("rover") == "[] gamma\n"
    assert sites.out("srun", "-Q", *anywhere, "printenv", "SLURM_CLUSTER_NAME", user=USER) == "gamma"
    wait_for("gamma|COMPLETED", lambda: sites.recorded(rover, "cluster,state", user=USER))
    assert sites.queued(homebody, "%T %r") == "PENDING Resources"
    sites.out("scancel", homebody, wall)


def test_a_relay_takes_nobody_without_a_ticket(sites):
    with wire.connect(wire.setting(sites, "RelayPort")) as link:
        link.sendall(wire.frame(wire.TICKET, wire.message({1: b"alpha", 2: b"beta", 3: bytes(100)})))
        assert link.recv(1) == b""
    assert "could not relay a stream: it is not signed" in sites.log("fedd-alpha")


@pytest.mark.root
def test_root_and_system_users_are_refused_at_another_site(sites):
    assert "root@alpha is not admitted" in sites.fails("sbatch", "-M", "beta", "--wrap=true")
    assert "denied" in sites.fails("sacctmgr", "-i", "add", "account", "x", cluster="beta")
    assert "below MinUid=1000" in sites.fails("sbatch", "-M", "beta", "--wrap=true", user="bin")


@pytest.mark.root
def test_a_site_admits_only_the_users_that_it_lists(sites):
    with (trusting(sites, "beta", "gamma", ["ctld-beta"], f"--users=bin:{USER}"),
          trusting(sites, "alpha", "gamma", ["dbd"], f"--users=bin:{USER}")):
        sites.admin("add", "account", "paired")  # returns once the controllers have the policy, with dbd's map
        assert "has no entry" in sites.fails("sbatch", "-M", "beta", "--wrap=true", user=USER, cluster="gamma")
        job = sites.submit("-M", "beta", "-H", "--wrap=true", user="bin", cluster="gamma")
        assert sites.queued(job, "%u", cluster="beta") == USER
        sites.out("scancel", job, user="bin", cluster="gamma")


@pytest.mark.root
def test_accounting_rights_work_from_another_site_only_if_granted(sites):
    sites.admin("modify", "user", USER, "set", "adminlevel=operator")
    sites.admin("add", "account", "from-alpha", user=USER)
    assert "denied" in sites.fails("sacctmgr", "-i", "add", "account", "from-beta", user=USER, cluster="beta")
    with trusting(sites, "alpha", "beta", ["dbd"], "--accounting-rights=yes"):
        sites.admin("add", "account", "from-beta", user=USER, cluster="beta")
    sites.admin("modify", "user", USER, "set", "adminlevel=none")


@pytest.mark.root
def test_a_user_who_is_slow_to_look_up_holds_up_nobody_else_from_other_sites(sites):
    gate, library = sites.write("gate", ""), sites.work / "slow_user.so"
    gate.chmod(0o666)
    sites.out("cc", "-shared", "-fPIC", "-o", library, TESTS / "e2e/programs/slow_user.c")
    with trusting(sites, "beta", "gamma", ["ctld-beta"], "--min-uid=1"):
        sites.kill("ctld-beta", signal.SIGTERM)
        sites.out("skerry", "up", sites.dir, env={
            "LD_PRELOAD": str(library), "SLOW_USER_GATE": str(gate),
            "ASAN_OPTIONS": sites.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})
        try:
            slow = sites.spawn("sbatch", "--parsable", "-Mbeta", "-H", "--wrap=true", user=USER, cluster="gamma")
            sites.wait_file("gate")
            wait_for(0, lambda: sites.run("sinfo", "-Mbeta", user="bin", cluster="gamma").returncode)
            assert slow.poll() is None
        finally:
            gate.unlink()
        sites.out("scancel", slow.communicate()[0].split(";")[0], cluster="beta")
        assert slow.returncode == 0


@pytest.mark.root
def test_a_wrongly_signed_request_is_refused(sites):
    key = sites.dir / "bus-gamma/signing.key"
    genuine = key.read_text()
    sites.kill("fedd-gamma", signal.SIGTERM)
    key.write_text("0" * 64)
    with sites.spawn("skerry-fedd", "-D", cluster="gamma") as impostor:
        try:
            with sites.spawn("sbatch", "-Mbeta", "-Jforged", "--wrap=true", user=USER, cluster="gamma") as sbatch:
                wait_until(lambda: any("to beta.ctld.beta._.gamma.fedd" in line and "not signed with the key" in line
                                       for line in sites.log("ctld-beta").splitlines()), "the refusal")
                sbatch.kill()
        finally:
            impostor.terminate()
            key.write_text(genuine)
    sites.up()
    assert sites.out("squeue", "-h", "-t", "all", "-n", "forged", cluster="beta") == ""


@pytest.mark.root
def test_sites_work_on_without_the_hub_and_catch_up_exactly(sites):
    parent = submit(sites, "beta", "beta", "sleep 1", "-H")
    child = submit(sites, "gamma", "gamma", "true", f"-dafterok:{parent}")
    sites.kill("nats-hub")

    sites.out("scontrol", "release", parent, user=USER, cluster="beta")
    own = {name: submit(sites, name, name, "sleep 1") for name in SITES}
    for name, job in [*own.items(), ("beta", parent)]:
        finished(sites, job, name)
    assert sites.queued(child, cluster="gamma") == "PENDING"
    assert 'cluster "beta" has been unreachable since' in sites.fails("squeue", "-M", "beta", user=USER)
    assert sites.run("skerry", "status").returncode == 1

    sites.up()
    finished(sites, child, "gamma")
    for name in SITES:
        ran = sites.lines("squeue", "--local", "-h", "-t", "COMPLETED", "-o", "%i %M", cluster=name)
        recorded = [line.split("|") for line in
                    sites.lines("sacct", "-nXP", "-u", USER, "-M", name, "-o", "jobid,state,elapsedraw,cputimeraw")]
        assert sorted(ran) == sorted(f"{job} 0:{int(elapsed):02}" for job, state, elapsed, _ in recorded
                                     if state == "COMPLETED")
        used = sites.out("sreport", "-nP", "-M", name, "-t", "seconds", "cluster", "AccountUtilizationByUser",
                         "start=now-1days", "end=now+1days", f"user={USER}", "format=used")
        assert int(used) == sum(int(row[3]) for row in recorded) > 0


@pytest.mark.root
def test_the_hub_gives_a_site_no_messages_of_another(sites):
    hub_link = (sites.dir / "bus-gamma/hub.conf").read_text().replace("account: BORDER", "")
    conf = sites.write("curious.conf", f'host: "127.0.0.1"\nport: -1\nports_file_dir: "{sites.work}"\n{hub_link}')
    with sites.spawn(shutil.which("nats-server", path="/usr/sbin:/usr/bin"), "-c", conf) as server:
        try:
            ports = sites.work / f"nats-server_{server.pid}.ports"
            url = json.loads(wait_until(lambda: ports.exists() and ports.read_text()))["nats"][0]
            with wire.connect(url.rpartition(":")[2]) as link, link.makefile("rb") as lines:
                link.sendall(b'CONNECT {"verbose": false}\r\nSUB > 1\r\nSUB beta.> 2\r\nSUB _.everyone.> 3\r\n')
                recipients = (line[4:].partition(b".")[0] for line in lines if line.startswith(b"MSG "))
                heard = {next(recipients)}
                sites.out("sinfo", "-M", "beta", user=USER)
                heard |= set(islice(recipients, 20))
        finally:
            server.terminate()
    assert heard <= {b"_", b"gamma"}


def test_a_card_cannot_grant_itself_anything_or_claim_what_others_have(sites):
    logins = sites.top / "spare-logins"
    shutil.copytree(sites.dir / "bus-alpha", logins)
    env = {"SLURM_CONF": str(sites.write("spare.conf", f"Include {sites.conf('alpha')}\nBusLogins={logins}\n"))}

    def card(*lines):
        return sites.write("delta.card", "\r\n".join(["\ufeffSite=delta", f"SigningKey={'ab' * 32}", *lines]))

    assert "Users: nobody" in sites.out("skerry", "site", "trust", card("Users=same", "MinUid=1"), env=env)
    assert "MinUid=1000" in (logins / "peers/delta.conf").read_text()
    for claim in ("Clusters=alpha", "Clusters=BETA", "RunsDbd=yes"):
        assert "both claim" in sites.fails("skerry", "site", "trust", card(claim), env=env)


def test_a_site_is_told_the_file_of_each_of_its_bus_servers(offline):
    conf = offline.write("slurm.conf", f"ClusterName=one\nBusHost=127.0.0.1,127.0.0.2\nBusLogins={offline.work}/bus\n"
                                       f"SlurmUser={offline.out('id', '-un')}\n")
    told = [line.split()[-1] for line in offline.lines("skerry", "site", "init", env={"SLURM_CONF": str(conf)})]
    assert sorted(map(str, offline.work.glob("bus/nats*.conf"))) == told[:2]


def test_a_site_joins_only_with_its_own_invitation(offline):
    conf = offline.write("slurm.conf", f"ClusterName=one\nSiteName=north\nBusLogins={offline.work}/north\n"
                                       f"SlurmUser={offline.out('id', '-un')}\n")
    env = {"SLURM_CONF": str(conf)}
    offline.out("skerry", "hub", "init", "hub", "127.0.0.1")
    offline.out("skerry", "site", "init", env=env)
    invitation = offline.write("invitation", offline.out("skerry", "hub", "admit", "hub", "north/north.card"))
    offline.out("skerry", "site", "join", invitation, env=env)

    public = invitation.read_text() + (offline.work / "north/north.card").read_text()
    for secret in ("north/signing.key", "north/link.key", "hub/hub.key"):
        assert max((offline.work / secret).read_text().split(), key=len) not in public

    (offline.work / "north/link.key").unlink()
    offline.out("skerry", "site", "init", env=env)
    assert "made for another card" in offline.fails("skerry", "site", "join", invitation, env=env)
    offline.out("skerry", "hub", "expel", "hub", "north")
    assert "north" not in (offline.work / "hub/nats.conf").read_text()
