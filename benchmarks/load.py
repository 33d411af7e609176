"""A crowd on a real server, on loopback. The visitors share the server's cores.

python -m benchmarks.load class [VISITORS [SECONDS]]    open together, then release once a second
python -m benchmarks.load student [VISITORS]            one of those who open it has a real browser
python -m benchmarks.load uploads [VISITORS]            upload large pairs, then open Detection
python -m benchmarks.load busy [VISITORS]               one small upload while all change parameters
python -m benchmarks.load benchmark                     new parameters beside the largest benchmark
python -m benchmarks.load network [VISITORS]            new parameters beside uploads for ALIKED
python -m benchmarks.load leaving                       the work done for a visitor who has left
python -m benchmarks.load churn [VISITORS]              come, upload and leave, four at a time
"""

import asyncio
import sys
import time
from collections.abc import Callable, Coroutine

import cv2
import numpy as np
from streamlit.proto.WidgetStates_pb2 import WidgetState

from benchmarks.lab import Server, chromium, serve
from benchmarks.phone import phone_pair
from benchmarks.visitor import Visitor, visitor
from featcore.samples.table import load_sample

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


async def student(server: Server, count: int = 40) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()

    def browse() -> float:
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            loop.call_soon_threadsafe(ready.set)
            page.goto(server.url)
            painted = "document.querySelector('.barlayer') && performance.now()"
            return float(page.wait_for_function(painted).json_value()) / 1000

    async def other() -> None:
        await ready.wait()
        await asyncio.sleep(0.5)  # as their browsers would, to fetch the scripts
        async with visitor(server.url) as each:
            await each.rerun()

    seconds, _ = await asyncio.gather(
        asyncio.to_thread(browse), asyncio.gather(*(other() for _ in range(count - 1)))
    )
    print(f"With an empty cache, the histogram is painted after {seconds:.1f} s")


async def uploads(server: Server, count: int = 40) -> None:
    pairs, everyone = [phone_pair(seed) for seed in range(count)], asyncio.Barrier(count + 11)
    waits: list[float] = []
    detection: list[float] = []
    places: list[list[int]] = []

    async def uploader(photos: list[bytes]) -> None:
        async with visitor(server.url) as each:
            await each.rerun()
            await everyone.wait()
            waits.append(await each.upload(photos))
            places.append(each.places.copy())
            while len(waits) < count:
                await asyncio.sleep(0.1)
            detection.append(await each.go_to("Detection"))
            while len(detection) < count:  # they stay, and so do their photos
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
        f"{count} results in {min(waits):.1f} to {max(waits):.1f} s; the place in the queue grew "
        f"for {sum(each != sorted(each, reverse=True) for each in places)}"
    )
    print(f"Detection: {spread(detection)}")
    print(f"Others' releases: {spread(np.concatenate(releases).tolist())}")
    print(f"Others' whole-page reruns: {spread(pages)}")


async def busy(server: Server, count: int = 40) -> None:
    waits: list[float] = []

    async def fiddler(seed: int) -> None:
        random = np.random.default_rng(seed)
        async with visitor(server.url) as each:
            await each.rerun()
            while not waits:
                await each.choose(**{"sift.edge": round(random.uniform(5, 30), 3)})

    async def uploader() -> None:
        sample = load_sample("motorcycle")
        photos = [
            cv2.imencode(".jpg", each)[1].tobytes() for each in (sample.a.grey, sample.b.grey)
        ]
        await asyncio.sleep(5)
        async with visitor(server.url) as each:
            await each.rerun()
            waits.append(await each.upload(photos))
            print(f"One small upload took {waits[0]:.1f} s, at the places {each.places}")

    await asyncio.gather(uploader(), *map(fiddler, range(count)))


async def start_benchmark(each: Visitor) -> asyncio.Task[float]:
    """A sweep of a large upload, by the most methods and scores at the largest sizes."""
    methods = "sift,rootsift,orb,harris-mops,mops,harris-sift,orb+sift,fast+sift"
    scores = "ratio,distance,relative,fginn,consistency"
    query = f"set=sweep&max_size=1600&max_keypoints=10000&methods={methods}&scores={scores}"
    await each.rerun(query=query)
    await each.upload(phone_pair(0))
    await each.go_to("Benchmark")
    return asyncio.create_task(each.rerun(WidgetState(id=each.run_button, trigger_value=True)))


async def beside_benchmark(server: Server) -> None:
    async with visitor(server.url) as first, visitor(server.url) as second:
        await second.rerun()
        alone = [await second.choose(**{"sift.edge": 5 + step}) for step in range(5)]
        running, beside = await start_benchmark(first), []
        for step in range(20):
            await asyncio.sleep(0.5)
            beside.append(await second.choose(**{"sift.edge": 11 + step}))
        running.cancel()
    print(f"New parameters alone: {spread(alone)}\nBeside a benchmark: {spread(beside)}")


async def beside_network(server: Server, count: int = 4) -> None:
    async def uploader(photos: list[bytes]) -> float:
        async with visitor(server.url) as each:
            await each.rerun(query="method=aliked")
            return await each.upload(photos)

    pairs = [phone_pair(seed) for seed in range(count)]
    changes, pages = list[float](), list[float]()
    async with visitor(server.url) as other:
        await other.rerun()
        running = asyncio.gather(*map(uploader, pairs))
        while not running.done():
            changes.append(await other.choose(**{"sift.edge": 5 + len(pages) / 10}))
            pages.append(await other.rerun())
            await asyncio.sleep(0.5)
        print(f"Uploads for ALIKED: {spread(await running)}")
    print(f"Beside them, new parameters: {spread(changes)}\nWhole-page reruns: {spread(pages)}")


async def leaving(server: Server) -> None:
    async with visitor(server.url) as each:
        running = await start_benchmark(each)
        await asyncio.sleep(3)
        running.cancel()
    before = server.cpu_seconds()
    await asyncio.sleep(10)
    print(f"After the visitor left: {server.cpu_seconds() - before:.1f} CPU s")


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
    scenarios: dict[str, Callable[..., Coroutine[None, None, None]]] = {
        "class": a_class,
        "student": student,
        "uploads": uploads,
        "busy": busy,
        "benchmark": beside_benchmark,
        "network": beside_network,
        "leaving": leaving,
        "churn": churn,
    }
    scenario = scenarios[sys.argv[1]]
    with serve() as server:
        time.sleep(8)  # until the samples are warm
        asyncio.run(asyncio.wait_for(scenario(server, *map(int, sys.argv[2:])), LONGEST))
        print(f"No errors. The server's peak: {server.megabytes('VmHWM')} MB")
        print(f"Its CPU time, with its start: {server.cpu_seconds():.0f} s")


if __name__ == "__main__":
    main()
