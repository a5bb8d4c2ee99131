"""Two threads that could run side by side, but for the interpreter's lock, then a serial end."""

from concurrent.futures import ThreadPoolExecutor

from work import burn  # type: ignore[import]


def parse_records() -> None:
    burn("parse_records", 900)


def index_records() -> None:
    burn("index_records", 600)


def write_summary() -> None:
    burn("write_summary", 500)


with ThreadPoolExecutor(2) as pool:
    pool.submit(parse_records)
    pool.submit(index_records)
write_summary()
