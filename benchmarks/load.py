"""A crowd on a real server, on loopback. The visitors share the server's cores.

python -m benchmarks.load class [VISITORS [SECONDS]]    open together, then release once a second
python -m benchmarks.load uploads [VISITORS]            upload 12-megapixel pairs together
python -m benchmarks.load churn [VISITORS]              come, upload and leave, four at a time
"""

import asyncio
import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.lab import Server, serve
from benchmarks.phone import phone_pair
from benchmarks.visitor import Visitor, visitor

LONGEST = 1800  # seconds, after which any run stops


def spread(seconds: list[float]) -> str:
    median, p95, most = 1000 * np.percentile(seconds, [50, 95, 100])
    return f"{len(seconds)} at {median:.0f} ms median, {p95:.0f} ms p95, {most:.0f} ms at most"


async def keep_releasing(each: Visitor, seed: int, goes_on: Callable[[], bool]) -> list[float]:
    random, times = np.random.default_rng(seed), []
    await asyncio.sleep(random.random())
    while goes_on():
        times.append(await each.release_slider(round(random.uniform(0.4, 0.95), 3)))
        await asyncio.sleep(max(1 - times[-1], 0))
    return times


async def a_class(server: Server, count: int = 40, seconds: int = 120) -> None:
    start, served, everyone = time.perf_counter(), [], asyncio.Barrier(count)

    async def student(seed: int) -> list[float]:
        async with visitor(server.url) as each:
            await each.rerun()
            served.append(time.perf_counter() - start)
            await everyone.wait()
            end = time.perf_counter() + seconds
            return await keep_releasing(each, seed, lambda: time.perf_counter() < end)

    releases = np.concatenate(await asyncio.gather(*map(student, range(count)))).tolist()
    print(f"{count} visitors all served in {max(served):.2f} s. Releases: {spread(releases)}")


async def uploads(server: Server, count: int = 40) -> None:
    pairs, everyone = [phone_pair(seed) for seed in range(count)], asyncio.Barrier(count + 11)
    waits: list[float] = []
    told: list[bool] = []

    async def uploader(photos: list[bytes]) -> None:
        async with visitor(server.url) as each:
            await each.rerun()
            await everyone.wait()
            waits.append(await each.upload(photos))
            told.append(each.saw_queue)
            while len(waits) < count:  # they stay, and so do their photos
                await asyncio.sleep(0.5)

    async def other(seed: int) -> list[float]:
        async with visitor(server.url) as each:
            await each.rerun()
            await everyone.wait()
            if seed:
                return await keep_releasing(each, seed, lambda: len(waits) < count)
            whole_pages = []
            while len(waits) < count:
                whole_pages.append(await each.rerun())
                await asyncio.sleep(1)
            return whole_pages

    _, (pages, *releases) = await asyncio.gather(
        asyncio.gather(*map(uploader, pairs)), asyncio.gather(*map(other, range(11)))
    )
    print(
        f"{count} results in {min(waits):.1f} to {max(waits):.1f} s; {sum(told)} saw their place "
        "in the queue"
    )
    print(f"Others' releases: {spread(np.concatenate(releases).tolist())}")
    print(f"Others' whole-page reruns: {spread(pages)}")


async def churn(server: Server, count: int = 400) -> None:
    seeds = iter(range(1, count + 1))

    async def one_after_another() -> None:
        for seed in seeds:
            photos = await asyncio.to_thread(phone_pair, seed)
            async with visitor(server.url) as each:
                await each.rerun()
                await each.upload(photos)
            if seed % 50 == 0:
                print(f"After {seed}: {server.megabytes()} MB", flush=True)

    await asyncio.gather(*(one_after_another() for _ in range(4)))


def main() -> None:
    scenario = {"class": a_class, "uploads": uploads, "churn": churn}[sys.argv[1]]
    with serve() as server:
        time.sleep(4)  # until the samples are warm
        asyncio.run(asyncio.wait_for(scenario(server, *map(int, sys.argv[2:])), LONGEST))
        print(f"No errors. The server's peak: {server.megabytes('VmHWM')} MB")


if __name__ == "__main__":
    main()
