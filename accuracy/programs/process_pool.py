"""A serial load, then a pool of two processes in which one job outlasts all the others."""

from multiprocessing import Pool

from work import burn  # type: ignore[import]


def load_table() -> None:
    burn("load_table", 600)


def fit_large() -> None:
    burn("fit_large", 1400)


def fit_small() -> None:
    burn("fit_small", 50)


def fit(job: int) -> None:
    (fit_small if job else fit_large)()


if __name__ == "__main__":
    load_table()
    with Pool(2) as pool:
        pool.map(fit, range(17), chunksize=1)
