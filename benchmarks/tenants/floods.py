"""What a noisy tenant does. Each flood runs in a process of its own, so that it does not disturb the timing."""

import asyncio
from collections import Counter
from itertools import islice
from multiprocessing.synchronize import Event
from urllib.parse import urlsplit

import aiohttp
import msgspec

from benchmarks.speed.workloads import typical

_BATCH = 10_000
_SLOW_UPLOADS = 512
_SLOW_SECONDS = 15
_CALLERS = 600


def _lines(tenant: str, count: int) -> list[bytes]:
    return [msgspec.json.encode(msgspec.structs.replace(each, tenant=tenant)) for each in islice(typical(), count)]


async def _post_all(url: str, token: str, bodies: list[bytes], callers: int) -> Counter[int]:
    """Each caller sends a body again after `Retry-After`, until it is taken. Returns how often each status came."""
    statuses: Counter[int] = Counter()
    unsent = iter(bodies)

    async def call(session: aiohttp.ClientSession) -> None:
        for body in unsent:
            while True:
                async with session.post(f"{url}/v1/attempts", data=body) as response:
                    await response.read()
                statuses[response.status] += 1
                if response.status not in (429, 503):
                    break
                await asyncio.sleep(int(response.headers["Retry-After"]))

    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(call(session) for _ in range(callers)))
    return statuses


async def batches(url: str, tenant: str, token: str, attempts: int, begun: Event) -> Counter[int]:
    """The largest bodies that the server takes, all at once."""
    lines = _lines(tenant, attempts)
    bodies = [b"\n".join(lines[start : start + _BATCH]) for start in range(0, attempts, _BATCH)]
    begun.set()
    return await _post_all(url, token, bodies, len(bodies))


async def singles(url: str, tenant: str, token: str, attempts: int, begun: Event) -> Counter[int]:
    """A fifth as many attempts, each in a request of its own, from more callers than a tenant may have."""
    lines = _lines(tenant, attempts // 5)
    begun.set()
    return await _post_all(url, token, lines, _CALLERS)


async def slow_uploads(url: str, tenant: str, token: str, attempts: int, begun: Event) -> Counter[int]:
    """Requests whose bodies never end."""
    address = urlsplit(url)
    head = f"POST /v1/attempts HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\nContent-Length: 1000\r\n\r\n{{"
    writers = []
    for _ in range(_SLOW_UPLOADS):
        _, writer = await asyncio.open_connection(address.hostname, address.port)
        writer.write(head.encode())
        writers.append(writer)
    begun.set()
    await asyncio.sleep(_SLOW_SECONDS)
    for writer in writers:
        writer.close()
    return Counter()


FLOODS = {flood.__name__: flood for flood in (slow_uploads, batches, singles)}


def run(name: str, *arguments) -> Counter[int]:
    return asyncio.run(FLOODS[name](*arguments))
