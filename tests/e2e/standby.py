"""A streaming standby of a system's PostgreSQL, and failing over to it.

    with Replicated(system) as database:    # the system is up; its dbd now has both servers in StorageHost
        database.fail_over()                # kills the primary, and promotes the standby
        database.rejoin()                   # the dead one comes back as the new standby

The two swap parts at each failover. The service "postgres" is always the one in DIR/db, whichever its part, and
database.primary.folder says where psql must go.
"""

import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path

from harness import PATIENCE, System, is_running, wait_for, wait_until


class Server:
    """A PostgreSQL with its socket in a folder, and its data in data/ there."""

    def __init__(self, system: System, folder: Path) -> None:
        self.system, self.folder, self.data = system, folder, folder / "data"
        self.child: subprocess.Popen[str] | None = None

    def query(self, statement: str) -> str:
        """Empty if it fails."""
        return self.system.run("psql", "-XAtq", "-h", self.folder, "-Uskerry", "-c", statement,
                               "postgres").stdout.strip()

    def pid(self) -> int | None:
        """None unless it runs."""
        try:
            pid = int((self.data / "postmaster.pid").read_text().split()[0])
            return pid if is_running(pid) and Path(f"/proc/{pid}/cwd").samefile(self.data) else None
        except (OSError, IndexError):
            return None

    def stop(self) -> None:
        """As in a crash: nothing is flushed, and every connection is dropped."""
        if pid := self.pid():
            os.kill(pid, signal.SIGQUIT)
            os.kill(pid, signal.SIGCONT)
            wait_until(lambda: not is_running(pid), "PostgreSQL to end")
        if self.child:
            self.child.wait(PATIENCE)
            self.child = None

    def start(self) -> None:
        """Like `skerry up`, it hands over the folder as a descriptor, for a user who may not search those above."""
        version = (self.data / "PG_VERSION").read_text().strip()
        for remains in (self.data / "postmaster.pid", self.folder / ".s.PGSQL.5432.lock"):
            remains.unlink(missing_ok=True)
        folder = os.open(self.folder, os.O_PATH)
        with open(self.system.dir / f"log/postgres-{self.folder.name}.log", "a") as log:
            self.child = self.system.spawn(
                f"/usr/lib/postgresql/{version}/bin/postgres", f"-D/proc/self/fd/{folder}/data", "--listen_addresses=",
                f"--unix_socket_directories=/proc/self/fd/{folder}", "--dynamic_shared_memory_type=mmap",
                user=pwd.getpwuid(self.data.stat().st_uid).pw_name, pass_fds=[folder], cwd="/", stdout=log, stderr=log)
        os.close(folder)
        wait_for("1", lambda: self.query("SELECT 1"))

    def follow(self, primary: "Server") -> None:
        """Starts it afresh as a standby."""
        self.stop()
        shutil.rmtree(self.data, ignore_errors=True)
        self.system.out("pg_basebackup", "-h", primary.folder, "-Uskerry", "-D", self.data, "--write-recovery-conf",
                        "--checkpoint=fast", "--no-sync", "--no-manifest")
        owner = primary.data.stat()
        for path in (self.folder, *self.folder.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid)
        self.start()
        wait_for("streaming", lambda: self.query("SELECT status FROM pg_stat_wal_receiver"))


class Replicated:
    """With synchronous, a commit waits for the standby while there is one, so that a failover loses nothing."""

    def __init__(self, system: System, synchronous: bool = False) -> None:
        self.system, self.synchronous = system, synchronous
        self.primary, self.standby = Server(system, system.dir / "db"), Server(system, system.dir / "db2")

    def __enter__(self) -> "Replicated":
        self.standby.folder.mkdir(mode=0o700)
        self.rejoin()
        with open(self.system.dir / "run/slurmdbd.conf", "a") as conf:
            print(f"StorageHost={self.primary.folder},{self.standby.folder}", file=conf)
        for service in (self.system.dir / "pid").glob("dbd*"):
            self.system.kill(service.name, signal.SIGTERM)
        self.system.up()
        return self

    def __exit__(self, *_: object) -> None:
        """Stops the servers that it has started, so the system is of no more use."""
        self.wait_for_standby(False)
        for server in (self.primary, self.standby):
            if server.child:
                server.stop()

    def wait_for_standby(self, waits: bool) -> None:
        self.primary.query(f"ALTER SYSTEM SET synchronous_standby_names = '{'*' if waits else ''}'")
        self.primary.query("SELECT pg_reload_conf()")

    def catch_up(self) -> None:
        """Waits until the standby has all that the primary has committed."""
        written = self.primary.query("SELECT pg_current_wal_flush_lsn()")
        wait_for("t", lambda: self.standby.query(f"SELECT pg_last_wal_replay_lsn() >= '{written}'"))

    def fail_over(self) -> None:
        """Call rejoin before `skerry up` runs again, or that would start the old primary as a second one."""
        self.primary.stop()
        self.primary, self.standby = self.standby, self.primary
        self.wait_for_standby(False)
        assert self.primary.query("SELECT pg_promote()") == "t"

    def rejoin(self) -> None:
        self.standby.follow(self.primary)
        if self.standby.folder.name == "db":
            self.hand_back(self.standby)
        self.wait_for_standby(self.synchronous)

    def hand_back(self, server: Server) -> None:
        """Makes it the service "postgres" again, so that `skerry up` and System.kill know it."""
        pid = server.pid()
        started_at = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[19]
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        (self.system.dir / "run/postgres.birth").write_text(f"{pid} {started_at} {boot}")
        (self.system.dir / "pid/postgres").write_text(f"{pid}\n")
