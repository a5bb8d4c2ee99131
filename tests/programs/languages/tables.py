"""Python at work in the ways that a recording must follow. The argument names one."""

import ctypes
import multiprocessing
import sys
import threading
import time
from typing import Callable


class Table:
    def load(self, seconds: float) -> None:
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            sum(range(1000))

    def rest(self) -> None:
        time.sleep(0.02)  # line: rest


class Index:
    def rest(self) -> None:
        time.sleep(0.02)


def compare(left: int, right: int) -> int:
    Table().rest()
    return 0


def größe() -> None:
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


def descend(depth: int) -> None:
    return descend(depth - 1) if depth else Index().rest()


def calls() -> None:
    Table().load(0.03)
    größe()
    descend(100)
    first: list[Callable[[], None]] = [lambda: time.sleep(0.01)]  # line: first
    second: list[Callable[[], None]] = [lambda: time.sleep(0.01)]  # line: second
    for function in first + second:
        function()


def in_two_threads(work: Callable[[], object]) -> None:
    other = threading.Thread(target=work)
    other.start()
    work()
    other.join()


def gil() -> None:
    in_two_threads(lambda: Table().load(0.1))


def post(lock: threading.Lock) -> None:
    for _ in range(10):
        with lock:
            time.sleep(0.003)
        time.sleep(0.001)


def locked() -> None:
    lock = threading.Lock()
    in_two_threads(lambda: post(lock))


def forked() -> None:
    Table().rest()


def spawned() -> None:
    Index().rest()


def processes() -> None:
    Table().load(0.03)
    forking = multiprocessing.get_context("fork").Process(target=forked)
    spawning = multiprocessing.get_context("spawn").Process(target=spawned)
    for process in forking, spawning:
        process.start()
        process.join()


def serve() -> None:
    print("ready", flush=True)
    sys.stdin.readline()  # line: serve


if __name__ == "__main__":
    globals()[sys.argv[1]]()
