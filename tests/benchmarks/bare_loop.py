"""The least that a harness could do: stream raw bodies through the SDK, and insert them in batches."""

import asyncio
import json
import sqlite3
import sys
from pathlib import Path

import groq


async def main(samples, database):
    store = sqlite3.connect(database)
    store.execute("CREATE TABLE responses (text)")
    lines, done = Path(samples).open(), []  # noqa: SIM115
    client = groq.AsyncGroq(http_client=groq.DefaultAioHttpClient(), max_retries=0)

    async def work():
        for line in lines:
            messages = json.loads(line)["messages"]
            create = client.chat.completions.with_streaming_response.create
            async with create(model="scripted", messages=messages, stream=True) as raw:
                body = await raw.read()
            events = [json.loads(event[6:]) for event in body.split(b"\n\n") if event.startswith(b"data: {")]
            done.append(("".join(event["choices"][0]["delta"].get("content", "") for event in events),))
            if len(done) == 100:
                with store:
                    store.executemany("INSERT INTO responses VALUES (?)", done)
                done.clear()

    await asyncio.gather(*(work() for _ in range(64)))
    await client.close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
