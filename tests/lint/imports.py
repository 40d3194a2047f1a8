"""Checks what parts of the code take from the system's libraries, directly or through functions that they call."""

import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

# All that the pure core may call: what only computes.
COMPUTING = re.compile(r"""
    mem(chr|cmp|cpy|move|pcpy|set) | str(n?(case)?cmp|r?chr|chrnul|c?spn|n?len|pbrk|sep|str|to[a-z]+) | v?snprintf
  | qsort | bsearch | malloc | free | ceil | floor | exp2? | expm1 | fm(ax|in) | log2? | pow | l*round | ldexp | sqrt
  | __errno_location | __stack_chk_fail | __popcountdi2 | _GLOBAL_OFFSET_TABLE_
  | g_(ascii|array|byte_array|bytes|hash_table|s?list|ptr_array|queue|sequence|slice|string|tree|unichar|utf8)_\w+
  | g_(malloc0?(_n)?|realloc(_n)?|free|memdup2|(direct|int64|str)_(hash|equal)|intern_(static_)?string|once_impl)
  | g_str(n?dup\w*|_has_\w+|cmp0|concat|chomp|chug|delimit|freev|join\w*|split\w*|nfill|v_\w+)
  | g_(clear_error|error_\w+|propagate_error|prefix_error|set_error\w*|quark_from_static_string|assertion_message\w*)
  | g_(shell_parse_argv|path_is_absolute|build_filename|path_get_basename|qsort_with_data)
  | g_date_time_(new_from_unix_utc|get_\w+|unref) | g_time_zone_(adjust_time|find_interval|get_offset)
  | protobuf_c_\w+ | \w+__(descriptor|init|pack|unpack|free_unpacked|get_packed_size) | crypto_generichash
""", re.VERBOSE)

PRINTING = re.compile(r"""
    std(out|err) | (g_)?v?printf | puts | putchar | perror | v?(err|warn)x? | error
  | g_print(err)? | g_log\w* | _?[eE]xit
""", re.VERBOSE)

Section = tuple[Path, str]


class CallGraph:
    """Which sections refer to which, in objects that have a section for each function and variable."""

    def __init__(self, objects: dict[Path, Path]) -> None:
        self.source_of = {str(target): source for source, target in objects.items()}
        self.definitions: dict[tuple[Path | None, str], Section] = {}
        self.references: dict[Section, set[str]] = {}
        listed = subprocess.run(["objdump", "--syms", "--reloc", *objects.values()], check=True, capture_output=True,
                                text=True)
        for line in listed.stdout.splitlines():
            if found := re.match(r"(\S+):\s+file format", line):
                source = self.source_of[found[1]]
            elif found := re.match(r"[0-9a-f]+ (.).{6} (\.\S+)\s+[0-9a-f]+ (?:\.hidden )?(\S+)", line):
                self.definitions[source if found[1] == "l" else None, found[3]] = source, found[2]
            elif found := re.match(r"RELOCATION RECORDS FOR \[(.*)\]", line):
                targets = set() if found[1] == ".eh_frame" else self.references.setdefault((source, found[1]), set())
            elif found := re.match(r"[0-9a-f]+ R_\w+\s+([\w.]+)", line):
                targets.add(found[1])

    def imports(self, is_root: Callable[[Path], bool]) -> Iterator[tuple[str, str]]:
        """Each symbol that the roots reach and no object defines, with the way to it."""
        ways = {section: f"{section[0]}: {section[1].rpartition('.')[2]}" for section in self.references
                if is_root(section[0])}
        pending = sorted(ways)
        for section in pending:
            for symbol in sorted(self.references.get(section, ())):
                target = self.definitions.get((section[0], symbol)) or self.definitions.get((None, symbol))
                if not target:
                    yield symbol, ways[section]
                elif target not in ways:
                    ways[target] = f"{ways[section]} > {target[1].rpartition('.')[2]}"
                    pending.append(target)


def check_imports(objects: dict[Path, Path], pure: set[str]) -> Iterator[str]:
    graph = CallGraph({source: target for source, target in objects.items()
                       if source.parts[0] == "common" or str(source.parent) in pure})
    for symbol, way in graph.imports(lambda source: str(source.parent) in pure):
        if not COMPUTING.fullmatch(symbol):
            yield f"{way} uses {symbol}, and the pure core may only compute"
    for symbol, way in graph.imports(lambda source: source.is_relative_to("common/client")):
        if PRINTING.fullmatch(symbol):
            yield f"{way} uses {symbol}, and the client library may neither print nor exit"
