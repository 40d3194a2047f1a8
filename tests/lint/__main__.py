"""The checks of the code's structure, for ./dev lint. The argument is a build with a section for each function."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .imports import check_imports
from .layers import check_layers, objects_of, read_layers

ROOT = Path(__file__).resolve().parents[2]


def check_traits(root: Path) -> Iterator[str]:
    message = re.search(r"\nmessage JobSpec \{(.*?)\n\}", (root / "proto/job.proto").read_text(), re.DOTALL)
    fields = re.findall(r"^\s*(?:optional|required|repeated) \S+ (\w+) =", message[1], re.MULTILINE)
    rows = re.findall(r'^    \{"(\w+)",', (root / "common/job/traits.c").read_text(), re.MULTILINE)
    for name in sorted({*fields, *rows}):
        if name not in fields:
            yield f"common/job/traits.c: JobSpec has no field {name}"
        elif rows.count(name) != 1:
            yield f"common/job/traits.c: JobSpec's field {name} has {rows.count(name)} rows, and needs one"


def main(build: Path) -> int:
    components = read_layers(ROOT / "layers.txt")
    objects = {source: target for component in components.values()
               for source, target in objects_of(ROOT, build, component).items()}
    pure = {folder for component in components.values() for folder in component.pure}
    faults = [*check_layers(ROOT, components, objects), *check_imports(objects, pure), *check_traits(ROOT)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


sys.exit(main(Path(sys.argv[1]).resolve()))
