"""The three sites, and their accounts."""

import re

from harness import System

SITES = ("alpha", "beta", "gamma")  # dbd is at the first
USER = "nobody"
ACCOUNT = "work"
FUNDED = "funded"  # an account below that, and its allocation
GREEDY_USER, GREEDY = "daemon", "greedy"  # and that user's account, which is also the name of their jobs
NODE_TIMEOUT = 12

# Usage does not decay, so that sshare must agree with the reports to the second. A probe never waits behind the work.
CONF = """ClusterName={name}
AccountingStorageEnforce=associations,limits,qos
PriorityType=priority/multifactor
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=NONE
MinJobAge=10
KillWait=2
SlurmdTimeout={timeout}
ReturnToService=2
NodeName={letter}[1-3] CPUs=6
NodeName={letter}9 CPUs=2
PartitionName=work Nodes={letter}[1-3] Default=YES
PartitionName=probe Nodes={letter}9
"""


def new_system(spares: bool) -> System:
    confs = (CONF.format(name=name, letter=name[0], timeout=NODE_TIMEOUT) for name in SITES)
    return System(*confs, sites=True, ha=spares)


def copies(system: System, kind: str, site: str) -> list[str]:
    """The names of a service, whether a site's or the system's, and of its spares."""
    names = (path.name for path in (system.dir / "pid").iterdir())
    return sorted(name for name in names if re.fullmatch(rf"{kind}\d?(-{site})?", name))


def open_accounts(system: System) -> None:
    system.admin("add", "account", ACCOUNT)
    system.admin("add", "user", USER, f"account={ACCOUNT}")
    system.admin("add", "account", FUNDED, f"parent={ACCOUNT}")
    system.admin("add", "user", USER, f"account={FUNDED}")
    system.admin("add", "allocation", FUNDED, f"account={FUNDED}", "hours=1000")
    system.admin("add", "account", GREEDY, f"parent={ACCOUNT}", "GrpTRES=cpu=4")
    system.admin("add", "user", GREEDY_USER, f"account={GREEDY}")
