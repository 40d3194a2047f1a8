"""Drives a real system, started with `skerry up`, through its commands."""

import os
import pwd
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, TypeVar

TESTS = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SKERRY_BUILD", TESTS.parent / "build/dev"))
PATIENCE = 90  # seconds; only a failing test ever waits this long

# The reference site: alpha with a[1-4], beta with b[1-2]; both enforce associations, limits and QOS.
ALPHA = (TESTS / "compat/site/alpha.conf").read_text()
BETA = (TESTS / "compat/site/beta.conf").read_text()

Value = TypeVar("Value")


def public_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="skerry-test-")).resolve()
    folder.chmod(0o755)
    return folder


def stage_programs(build: Path) -> Path:
    """Copies a build's programs to where every user can run them. The caller removes the folder."""
    stage = public_folder()
    shutil.copytree(build / "bin", stage / "bin", symlinks=True)
    for path in (stage / "bin", *(stage / "bin").iterdir()):
        path.chmod(0o755)
    os.environ["SKERRY_STAGE"] = str(stage)
    return stage


def programs() -> Path:
    return Path(os.environ["SKERRY_STAGE"], "bin")


def install(prefix: Path, *components: str, root: Path | None = None) -> None:
    """Installs the build, or some components of it. With a root, the prefix lies beneath that."""
    for choice in [["--component", component] for component in components] or [[]]:
        subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix, *choice], check=True,
                       env=os.environ | {"DESTDIR": str(root or "")}, stdout=subprocess.DEVNULL)


def wait_until(condition: Callable[[], Value], what: str = "a condition") -> Value:
    """Returns the first true value that condition gives."""
    deadline, pause = time.monotonic() + PATIENCE, 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


def wait_for(expected: Value, observe: Callable[[], Value]) -> None:
    """Waits until observe gives the expected value; a failure shows the last one seen."""
    seen: list[Value] = []

    def matches() -> bool:
        seen[:] = [observe()]
        return seen == [expected]

    try:
        wait_until(matches, repr(expected))
    except AssertionError as failure:
        raise AssertionError(f"{failure}; last saw {seen}") from None


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class System:
    """A folder with a system in it. Leaving the `with` block stops it, and fails on any sanitizer report.

    Each of confs is the text of a slurm.conf. The owner runs `skerry up`, and commands that name no other user.
    top is an empty folder to use in place of a new one; it is removed all the same.
    """

    def __init__(self, *confs: str, owner: str | None = None, sites: bool = False, ha: bool = False,
                 top: Path | None = None) -> None:
        self.top = top or public_folder()
        self.dir, self.work, self.reports = self.top / "system", self.top / "work", self.top / "reports"
        for shared in (self.work, self.reports):
            shared.mkdir()
            shared.chmod(0o777)
        self.owner = owner
        self.shows_logs = True  # their last lines, at the end
        self.options = ["--sites"] * sites + ["--ha"] * ha
        if owner:
            shutil.chown(self.top, owner)
        self.confs = [self.write(f"cluster{number}.conf", text) for number, text in enumerate(confs)]
        self.env = {"PATH": f"{programs()}:/usr/bin:/bin", "TZ": "UTC", "LC_ALL": "C.UTF-8", "G_SLICE": "always-malloc",
                    "HWLOC_COMPONENTS": "-gl",  # or MPI programs would knock at the X server of another test
                    "ASAN_OPTIONS": f"log_path={self.reports}/asan",
                    "UBSAN_OPTIONS": f"log_path={self.reports}/ubsan:print_stacktrace=1"}

    def __enter__(self) -> "System":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if (self.dir / "pid").exists():
                self.down()
            self.check_sanitizers()
        finally:
            for log in sorted(self.dir.glob("log/*.log")) if self.shows_logs else []:
                print(f"--- {log.name}", *log.read_text(errors="replace").splitlines()[-8:], sep="\n")
            shutil.rmtree(self.top)

    def check_sanitizers(self) -> None:
        reports = "".join(report.read_text(errors="replace") for report in self.reports.iterdir())
        if reports:
            raise AssertionError(f"a sanitizer reported:\n{reports}")

    def write(self, name: str, text: str) -> Path:
        """Makes an executable file in the commands' working folder."""
        path = self.work / name
        path.write_text(text)
        path.chmod(0o755)
        return path

    # Commands

    def spawn(self, *argv: object, user: str | None = None, cluster: str | None = None,
              env: dict[str, str] | None = None, **options: Any) -> subprocess.Popen[str]:
        """Starts a command as a user who is logged in to a cluster. Other options go to Popen."""
        name = user or self.owner
        account = pwd.getpwnam(name) if name else pwd.getpwuid(os.getuid())
        if account.pw_uid != os.getuid():
            options.update(user=account.pw_uid, group=account.pw_gid,
                           extra_groups=os.getgrouplist(account.pw_name, account.pw_gid))
        login = {"USER": account.pw_name, "LOGNAME": account.pw_name, "HOME": account.pw_dir}
        if cluster:
            login["SLURM_CONF"] = str(self.conf(cluster))
        defaults = {"cwd": self.work, "text": True, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                    "stderr": subprocess.PIPE}
        return subprocess.Popen(list(map(str, argv)), env=self.env | login | (env or {}), **defaults | options)

    def run(self, *argv: object, input: str | None = None, **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end, whatever its exit status. Takes the options of spawn."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.spawn(*argv, **options) as child:
            try:
                output, errors = child.communicate(input, timeout=PATIENCE)
            finally:
                child.kill()
        self.check_sanitizers()
        return subprocess.CompletedProcess(child.args, child.returncode, output, errors)

    def out(self, *argv: object, **options: Any) -> str:
        """The output, less its last newline, of a command that must succeed and keep standard error empty."""
        done = self.run(*argv, **options)
        assert done.returncode == 0 and not done.stderr, f"{done.args} exited with {done.returncode}: {done.stderr}"
        return done.stdout.removesuffix("\n")

    def lines(self, *argv: object, **options: Any) -> list[str]:
        return self.out(*argv, **options).splitlines()

    def fails(self, *argv: object, **options: Any) -> str:
        """The standard error of a command that must fail, and not by a signal."""
        done = self.run(*argv, **options)
        assert done.returncode > 0, f"{done.args} exited with {done.returncode}: {done.stdout}{done.stderr}"
        return done.stderr

    def days_ahead(self, days: int) -> dict[str, str]:
        """The env of a command whose clock is ahead."""
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        return {"LD_PRELOAD": str(library), "FAKETIME": f"+{days}d", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "FAKETIME_ONLY_CMDS": "skerry", "NO_FAKE_STAT": "1",
                "ASAN_OPTIONS": self.env["ASAN_OPTIONS"] + ":allocator_release_to_os_interval_ms=-1"}

    def admin(self, *words: str, **options: Any) -> str:
        return self.out("sacctmgr", "-i", *words, **options)

    # Jobs

    def submit(self, *arguments: object, **options: Any) -> str:
        """Runs sbatch and returns the job's id."""
        return self.out("sbatch", "--parsable", *arguments, **options).split(";")[0]

    def queued(self, job: str, fields: str = "%T", **options: Any) -> str:
        """What squeue says of a job: by default, its state."""
        return self.out("squeue", "-h", "-t", "all", "-j", job, "-o", fields, **options)

    def recorded(self, job: str, fields: str = "state", **options: Any) -> str:
        """What sacct says of a job, with | between the fields."""
        return self.out("sacct", "-nXP", "-j", job, "-o", fields, **options)

    def wait_state(self, job: str, state: str, **options: Any) -> None:
        """Waits until the job, or every task of the array, is in that state."""
        wait_for({state}, lambda: set(self.queued(job, **options).split()))

    def wait_file(self, name: str) -> str:
        """Waits until a file in the working folder ends with a whole line, and returns its text."""
        path = self.work / name
        wait_until(lambda: path.exists() and path.read_text().endswith("\n"), name)
        return path.read_text()

    def wait_reader(self, name: str) -> TextIO:
        """Waits until something reads a FIFO in the working folder, and returns the end to write to."""
        def connect() -> TextIO | None:
            with suppress(OSError):
                return os.fdopen(os.open(self.work / name, os.O_WRONLY | os.O_NONBLOCK), "w")

        return wait_until(connect, f"a reader of {name}")

    # Services, named as in DIR/pid: ctld-CLUSTER, noded-CLUSTER, fedd, dbd, nats, postgres, munged

    def up(self) -> None:
        """Starts whatever is not running, and returns when jobs can run."""
        self.out("skerry", "up", *self.options, self.dir, *([] if (self.dir / "env").exists() else self.confs))
        self.env["SLURM_CONF"] = self.out("sh", "-c", '. "$0" && echo "$SLURM_CONF"', self.dir / "env")

    def down(self) -> None:
        self.out("skerry", "down", self.dir)

    def conf(self, cluster: str) -> Path:
        return self.dir / cluster / "slurm.conf"

    def pid(self, service: str) -> int:
        return int((self.dir / "pid" / service).read_text())

    def log(self, service: str) -> str:
        return (self.dir / "log" / f"{service}.log").read_text(errors="replace")

    def kill(self, service: str, how: signal.Signals = signal.SIGKILL) -> None:
        """Returns once the service has ended."""
        with os.fdopen(os.pidfd_open(self.pid(service))) as process:
            signal.pidfd_send_signal(process.fileno(), how)
            assert select.select([process], [], [], PATIENCE)[0], f"{service} outlived {how.name}"

    def restart(self, service: str, how: signal.Signals = signal.SIGKILL) -> None:
        self.kill(service, how)
        self.up()

    @contextmanager
    def servers_restarting(self, site: str = "") -> Iterator[None]:
        """For a block that changes the files of a site's bus, or the hub's. Ends when each server has read them."""
        servers = {path.name: self.pid(path.name) for path in self.dir.glob(f"pid/nats*{site}") if "." not in path.name}
        yield
        wait_until(lambda: all(self.pid(name) != pid for name, pid in servers.items()), "the bus to start again")

    @contextmanager
    def paused(self, service: str) -> Iterator[None]:
        """Holds a service still, as a hung host would."""
        pid = self.pid(service)
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            if is_running(pid):
                os.kill(pid, signal.SIGCONT)
