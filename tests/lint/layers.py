"""Checks layers.txt against the sources' includes and the objects' symbols."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


@dataclass
class Component:
    """A top-level folder. Its layers are numbered from the top."""

    name: str
    uses: list[str]
    layer_of: dict[str, int] = field(default_factory=dict)
    pure: set[str] = field(default_factory=set)


def read_layers(path: Path) -> dict[str, Component]:
    components: dict[str, Component] = {}
    for number, line in enumerate(path.read_text().splitlines()):
        words = line.partition("#")[0].split()
        if not words:
            continue
        if not line[0].isspace():
            component = components[words[0]] = Component(words[0], words[2:])
            is_pure = False
        elif words == ["--", "pure", "--"]:
            is_pure = True
        else:
            folders = [str(Path(component.name, word)) for word in words]
            component.layer_of.update(dict.fromkeys(folders, number))
            component.pure.update(folders if is_pure else ())
    return components


def sources_of(root: Path, component: Component) -> list[Path]:
    return sorted(path.relative_to(root) for path in (root / component.name).rglob("*.[ch]"))


def objects_of(root: Path, build: Path, component: Component) -> dict[Path, Path]:
    """The object file of each .c file. Ninja is asked, because the folder may still hold those of deleted sources."""
    listed = subprocess.run(["ninja", "-C", build, "-t", "targets", "all"], check=True, capture_output=True, text=True)
    pattern = re.compile(rf"^({component.name}/CMakeFiles/[^/]+/(\S+\.c)\.o):", re.MULTILINE)
    found = {Path(component.name, source): build / target for target, source in pattern.findall(listed.stdout)}
    return {source: found[source] for source in sources_of(root, component) if source.suffix == ".c"}


def symbols(objects: list[Path], *options: str) -> Iterator[tuple[Path, str]]:
    listed = subprocess.run(["nm", "--print-file-name", "--portability", *options, *objects], check=True,
                            capture_output=True, text=True)
    for line in listed.stdout.splitlines():
        file, symbol = line.split()[:2]
        yield Path(file.rstrip(":")), symbol


def may_use(components: dict[str, Component], user: Path, used: Path) -> bool:
    component = components[user.parts[0]]
    upper, lower = str(user.parent), str(used.parent)
    if used.parts[0] != component.name:
        return any(used.is_relative_to(other) for other in component.uses)
    return upper == lower or component.layer_of[upper] < component.layer_of[lower]


def unlisted_folders(root: Path, component: Component) -> Iterator[str]:
    present = {str(source.parent) for source in sources_of(root, component)}
    for folder in sorted(present - component.layer_of.keys()):
        yield f"{folder}: is not in layers.txt"
    for folder in sorted(component.layer_of.keys() - present):
        yield f"layers.txt: {folder} has no sources"


def upward_includes(root: Path, components: dict[str, Component], component: Component) -> Iterator[str]:
    for source in sources_of(root, component):
        for quote, name in INCLUDE.findall((root / source).read_text()):
            header = Path(name)
            is_beside = header.name == name and (root / source.parent / header).exists()
            is_from_top = header.parts[0] in (*components, "proto")
            if ".." in header.parts or (quote == '"' and not is_beside and not is_from_top):
                yield f"{source}: includes {header}, which is not named from the top of the project"
            elif header.parts[0] in components and not may_use(components, source, header):
                yield f"{source}: includes {header}, which is not in a layer below it"


def upward_calls(components: dict[str, Component], component: Component, objects: dict[Path, Path]) -> Iterator[str]:
    """A name may be defined in several programs. The linker takes the one that this program can reach."""
    source_of = {target: source for source, target in objects.items()}
    definers: dict[str, list[Path]] = {}
    for target, symbol in symbols(list(source_of), "--defined-only", "--extern-only"):
        definers.setdefault(symbol, []).append(source_of[target])
    own = [target for source, target in objects.items() if source.parts[0] == component.name]
    for target, symbol in symbols(own, "--undefined-only"):
        user, candidates = source_of[target], definers.get(symbol, [])
        candidates = [source for source in candidates if source.parts[0] == component.name] or candidates
        if candidates and not any(may_use(components, user, source) for source in candidates):
            yield f"{user}: uses {symbol} of {candidates[0]}, which is not in a layer below it"


def check_layers(root: Path, components: dict[str, Component], objects: dict[Path, Path]) -> Iterator[str]:
    unlisted = [fault for component in components.values() for fault in unlisted_folders(root, component)]
    yield from unlisted
    for component in () if unlisted else components.values():
        yield from upward_includes(root, components, component)
        yield from upward_calls(components, component, objects)
