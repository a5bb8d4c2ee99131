"""Parses and prints modules of the standard library: pure Python, with deep and varied stacks.

usage: reprint.py threads|processes PASSES
"""

import argparse
import ast
import difflib
import inspect
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor


def reprint(source: str) -> int:
    return len(ast.unparse(ast.parse(source)))


def main() -> None:
    sources = [inspect.getsource(module) for module in (argparse, ast, difflib, inspect)]
    executor = {"threads": ThreadPoolExecutor, "processes": ProcessPoolExecutor}[sys.argv[1]]
    with executor(max_workers=2) as pool:
        print(sum(pool.map(reprint, sources * int(sys.argv[2]))))


if __name__ == "__main__":
    main()
