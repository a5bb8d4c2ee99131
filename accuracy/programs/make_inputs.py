"""Writes the inputs that are named into the current folder, unless they are there already."""

import lzma
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def text_lines(count: int) -> list[str]:
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnop", k=chance.randint(2, 9)))
             for _ in range(20000)]
    return [" ".join(chance.choices(words, k=5)) + "\n" for _ in range(count)]


def write_project(folder: Path) -> None:
    """Ten C files of unequal size, and a Makefile."""
    chance = random.Random(1)
    folder.mkdir()
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    for unit in range(10):
        (folder / f"unit{unit}.c").write_text("".join(
            f"int sum_{unit}_{i}(int *a, int n)\n"
            f"{{ int s = 0; while (n--) s += a[n] * {i} % 7; return s; }}\n"
            for i in range(chance.randint(5, 40))))
    (folder / "Makefile").write_text(
        "CFLAGS = -O2\nmain: $(patsubst %.c,%.o,$(sort $(wildcard *.c)))\n")


def write_history(folder: Path) -> None:
    """A git repository in which each of ten commits changes a few lines of a hundred files."""
    chance = random.Random(1)
    lines = text_lines(300000)
    stream = []
    for _ in range(10):
        stream.append("commit refs/heads/main\ncommitter test <test> 0 +0000\ndata 0\n")
        for _ in range(3000):
            lines[chance.randrange(len(lines))] = chance.choice(lines)
        for file in range(100):
            text = "".join(lines[file::100])
            stream.append(f"M 644 inline {file}.txt\ndata {len(text)}\n{text}\n")
    subprocess.run(["git", "init", "-q", "--bare", folder], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], check=True,
                   input="".join(stream).encode())


WRITERS: dict[str, Callable[[Path], object]] = {
    "small.txt": lambda path: path.write_text("".join(text_lines(180000))),
    "large.txt": lambda path: path.write_text("".join(text_lines(700000))),
    "large.txt.xz": lambda path: path.write_bytes(
        lzma.compress("".join(text_lines(700000)).encode(), preset=0)),
    "photo.jpg": lambda path: subprocess.run(
        ["gm", "convert", "-size", "3000x2000", "plasma:fractal", "-quality", "98", path],
        check=True),
    "project": write_project,
    "history": write_history,
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        if not Path(name).exists():
            WRITERS[name](Path(name))
