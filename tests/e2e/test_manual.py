"""Every command has --help, --usage, a manual page and completion, all from its tables."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, TESTS, System

CONFS = ["""ClusterName=alpha
NodeName=n[1-2] CPUs=2
PartitionName=batch Nodes=ALL Default=YES
PartitionName=bigmem Nodes=n2
"""]

OTHER_PAGES = ["skerry.1", "skerry-ctld.8", "skerry-fedd.8", "skerry-dbd.8", "skerry-noded.8", "skerry-step.8",
               "pam_skerry.8", "slurm.conf.5", "slurmdbd.conf.5", "cgroup.conf.5", "gres.conf.5", "topology.conf.5",
               "nonstop.conf.5", "burst_buffer.conf.5", "skerry-peer.conf.5", "job_submit.lua.5"]
PAGES_OF_THE_SYSTEM = {"strftime.3", "pam.conf.5", "cgroups.7"}

# Completes each line of its input as bash would, and prints the offers on a line.
COMPLETE = """
. "$0"
COMP_WORDBREAKS=' =:'
while IFS= read -r COMP_LINE; do
    COMP_POINT=${#COMP_LINE}
    _skerry </dev/null
    echo "${COMPREPLY[*]}"
done
"""


def render(page: Path) -> str:
    done = subprocess.run(["groff", "-man", "-Tutf8", "-Kutf8", "-ww", "-P-cbou", "-rLL=2000n", page],
                          capture_output=True, text=True, check=True)
    assert done.stderr == "", f"{page.name} draws warnings"
    return done.stdout


@pytest.fixture(scope="module")
def pages() -> dict[str, str]:
    return {page.name: render(page) for page in BUILD.glob("man/man?/*")}


def commands(system: System) -> dict[str, str]:
    """The page of each command."""
    names = re.findall(r"^  (\S+)", system.out("skerry", "--help"), re.M)
    assert {"sbatch", "why"} < set(names)
    return {name: f"{name}.1" if (BUILD / "bin" / name).is_symlink() else f"skerry-{name}.1" for name in names}


def long_options(text: str) -> set[str]:
    return set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M))


def complete(system: System, *lines: str) -> list[list[str]]:
    script = system.write("completion", (BUILD / "completions/skerry").read_text())
    offers = system.out("bash", "-uc", COMPLETE, script, input="".join(f"{line}\n" for line in lines))
    return [line.split() for line in offers.split("\n")]


def test_every_command_has_help_usage_a_page_and_completion_with_the_same_options(offline, pages):
    named = commands(offline)
    offers = complete(offline, *(f"skerry {name} --" for name in named))
    claimed = (BUILD / "completions/skerry").read_text().splitlines()[-1].split()

    for (name, page), offered in zip(named.items(), offers, strict=True):
        options = long_options(offline.out("skerry", name, "--help"))
        usage = offline.out("skerry", name, "--usage")
        assert usage.startswith("Usage: ") and page in pages, name
        assert set(re.findall(r"--[\w-]+", usage)) | {"--help", "--usage", "--version"} == options, name
        assert options <= set(re.findall(r"--[\w-]+", pages[page])), name
        assert {option.rstrip("=") for option in offered} == options, name
        assert (name in claimed) == (page == f"{name}.1")


def test_every_page_has_a_description_examples_and_references_that_lead_somewhere(offline, pages):
    assert {*commands(offline).values(), *OTHER_PAGES} <= set(pages)
    for name, text in pages.items():
        assert {"NAME", "DESCRIPTION", "EXAMPLES", "SEE ALSO"} <= set(text.splitlines()), name
        body = "\n".join(text.strip().splitlines()[1:-1])
        referred = {f"{page}.{section}" for page, section in re.findall(r"([a-z][\w.-]+)\((\d)\)", body)}
        assert referred and referred <= set(pages) | PAGES_OF_THE_SYSTEM, name


def test_the_examples_use_only_options_that_exist(offline, pages):
    named = commands(offline)
    examples = "".join(text.partition("\nEXAMPLES\n")[2] for text in pages.values())
    uses = [(name, line) for name, line in re.findall(r"^ {11}(?:skerry )?(\w+)( .*)", examples, re.M) if name in named]

    assert len(uses) > len(named)
    for name, line in uses:
        own_part = re.split(r"\||&&|\$\(| \./", line)[0]
        assert set(re.findall(r" (--[\w-]+)", own_part)) <= set(re.findall(r"--[\w-]+", pages[named[name]].partition(
            "\nOPTIONS\n")[2].partition("\nEXAMPLES\n")[0])), name + line


def test_pages_have_every_field_key_and_option_of_the_tables(offline, pages):
    keys = re.findall(r"^\| `(\w+)`", offline.out("skerry", "check", "--keys").partition("## Slurm's")[0], re.M)
    files = "".join(text for name, text in pages.items() if name.endswith(".5"))

    assert len(keys) > 100 and set(keys) <= set(files.split())
    for name in "sacct", "sshare", "sstat":
        assert set(offline.out(name, "--helpformat").split()) <= set(re.findall(r"\w+", pages[f"{name}.1"]))
    for daemon in "skerry-ctld", "skerry-fedd", "skerry-dbd", "skerry-noded":
        reference = pages[f"{daemon}.8"].partition("EXAMPLES")[0]
        assert long_options(offline.out(daemon, "--help")) == long_options(reference)
    assert "MaxTRESPerUser" in pages["sacctmgr.1"] and "PurgeJobAfter" in pages["slurmdbd.conf.5"]


def test_completion_offers_verbs_keys_fields_and_states(offline):
    expected = {
        "skerry wh": {"why", "whatif"},
        "/usr/bin/sbatch --parti": {"--partition="},
        "sbatch --kill-on-invalid-dep=": {"yes", "no"},
        "squeue -t pen": {"PENDING"},
        "squeue -tpen": {"-tPENDING"},
        "squeue --states=running,susp": {"running,SUSPENDED"},
        "sinfo -t drai": {"drain", "drained", "draining"},
        "squeue -O jobid,timel": {"jobid,TimeLimit", "jobid,TimeLeft"},
        "sacct -X --format=maxrssn": {"MaxRSSNode"},
        "scontrol -o show pa": {"partition"},
        "scontrol update jobid=12 Time": {"TimeLimit=", "TimeMin="},
        "scontrol update PartitionName=batch MaxT": {"MaxTime="},
        "sreport user Top": {"TopUsage"},
        "sreport user top TopC": {"TopCount="},
        "sacctmgr show ass": {"associations"},
        "sacctmgr show assoc format=grpw": {"GrpWall"},
        "sacctmgr show assoc withsub": {"WithSubAccounts"},
        "sacctmgr modify qos long set usagef": {"UsageFactor="},
        "snonstop rep": {"replace"},
        "skerry site trust --min": {"--min-uid="},
        "skerry backup d": {"database"},
    }
    for (line, wanted), offered in zip(expected.items(), complete(offline, *expected), strict=True):
        assert set(offered) == wanted, line
    for_files = ["srun -n 2 ./solver --", "sbatch -o ", "sbatch -p ", "sbatch --bogus=", "nosuch "]
    assert complete(offline, *for_files) == [[]] * len(for_files)


def test_completion_offers_live_names_and_runs_none_of_them(system):
    me = system.out("id", "-un")
    system.admin("add", "account", "ocean,other,$(>ran)")
    system.admin("add", "user", me, "account=ocean,$(>ran)")
    system.admin("add", "qos", "long")
    job = system.submit("--hold", "--wrap", "true")
    expected = {
        "sbatch -p b": ["batch", "bigmem"],
        "srun -M alpha --partition=batch,bi": ["batch,bigmem"],
        "sbatch -A o": ["ocean"],
        "sbatch -A $": [r"\$\(\>ran\)"],
        "sacctmgr modify account o": ["ocean", "Organization=", "other"],
        "salloc --qos=l": ["long"],
        "squeue -M a": ["alpha"],
        "scancel ": [job],
        "squeue -j ": [job],
        "scontrol hold ": [job],
        "scontrol update JobId=": [job],
        "scontrol show node ": ["n1", "n2"],
        "scontrol show partition ": ["batch", "bigmem"],
    }
    offers = complete(system, *expected)

    assert {line: sorted(offered, key=str.lower) for line, offered in zip(expected, offers, strict=True)} == expected
    assert not (system.work / "ran").exists()


def test_the_table_of_differences_has_each_option_that_a_command_refuses(offline, pages):
    table = (TESTS.parent / "docs/differences.md").read_text()
    rows = re.findall(r"^\| Options of (.*?) \| (.*?) \|", table, re.M)
    for name, page in commands(offline).items():
        refused = re.search(r"are refused:(.*?)\.", " ".join(pages[page].split()))
        listed = " ".join(options for names, options in rows if f"`{name}`" in names)
        assert set(re.findall(r"--[\w-]+", listed)) == set(re.findall(r"--[\w-]+", refused[1] if refused else "")), name
