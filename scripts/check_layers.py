#!/usr/bin/env python3
"""Fails if a C++ file includes what the table in docs/architecture.md does not allow its folder.

Usage: scripts/check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# By the start of a header's name. The first match counts.
LIBRARIES = {
    "boost/hana": "Boost.Hana",
    "boost/": "Boost",
    "llvm/": "LLVM",
    "clang-c/": "LLVM",
    "rapidcheck": "RapidCheck",
    "z3": "Z3",
    "fmt/": "fmt",
    "zlib.h": "zlib",
    "nlohmann/": "nlohmann-json",
    "CLI/": "CLI11",
    "mpi.h": "MPI",
    "gtest/": "GoogleTest",
    "gmock/": "GoogleTest",
}
# Text in a raw string, such as a test's C, includes nothing.
RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def read_table(root: Path) -> dict[str, list[str]]:
    """What each folder may include: paths, and the names of libraries."""
    rows = re.findall(r"^\| `([\w/]+/)` \|.*\|(.*)\|$", (root / "docs/architecture.md").read_text(), re.MULTILINE)
    return {folder: [name.strip(" `") for name in allowed.split(",") if name.strip()] for folder, allowed in rows}


def resolve(root: Path, file: Path, header: str) -> str | None:
    """Its path in the project, or its library. None for the standard library and generated files."""
    for base in (file.parent, root, root / "model/include"):
        if (found := (base / header).resolve()).is_file() and found.is_relative_to(root):
            return found.relative_to(root).as_posix()
    return next((name for start, name in LIBRARIES.items() if header.startswith(start)), None)


def faults(root: Path, file: Path, table: dict[str, list[str]]) -> Iterator[str]:
    path = file.relative_to(root).as_posix()
    folder = max((folder for folder in table if path.startswith(folder)), key=len, default=None)
    if folder is None:
        yield f"{path}: its folder has no row in docs/architecture.md"
        return
    text = RAW_STRING.sub(lambda raw: "\n" * raw[0].count("\n"), file.read_text())
    for number, line in enumerate(text.splitlines(), 1):
        target = resolve(root, file, match[1]) if (match := INCLUDE.match(line)) else None
        if target and not any(target == name or name.endswith("/") and target.startswith(name)
                              for name in (folder, *table[folder])):
            yield f"{path}:{number}: {folder} may not include {target}"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent).resolve()
    table = read_table(root)
    folders = [each for each in root.iterdir() if each.is_dir() and not each.name.startswith((".", "build"))]
    files = sorted(file for folder in folders for file in folder.rglob("*.[ch]pp"))
    found = [fault for file in files for fault in faults(root, file, table)]
    print("\n".join(found) or f"check_layers: {len(files)} files include only what they may")
    return 1 if found or not files else 0


if __name__ == "__main__":
    sys.exit(main())
