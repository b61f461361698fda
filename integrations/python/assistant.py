"""A terminal chat that hands `/dig QUESTION` to Dig. Run: python assistant.py TAB [--speak-first]"""

import asyncio
import sys
from contextlib import suppress
from os import environ

import httpx
from tab import Tab

tab = Tab(environ.get("DIG_URL", "http://127.0.0.1:8644"), environ["DIG_KEY"], conversation=sys.argv[1])
model = httpx.AsyncClient(base_url=environ.get("CHAT_URL", "http://127.0.0.1:11434/v1"), timeout=300)
model.headers["Authorization"] = f"Bearer {environ.get('CHAT_KEY', 'none')}"
memory: list[dict[str, str]] = []
one_at_a_time = asyncio.Lock()


async def answer(*parts: str) -> None:
    """One turn with any OpenAI-style server. A notice holds words from the web, so it never gets the system role."""
    async with one_at_a_time:
        turn = {"role": "user", "content": "\n\n".join(parts)}
        asked = {"model": environ["CHAT_MODEL"], "messages": [*memory, turn]}
        reply = (await model.post("/chat/completions", json=asked)).raise_for_status().json()["choices"][0]["message"]
        memory.extend([turn, reply])
        print(reply["content"], flush=True)


async def speak_first() -> None:
    while True:
        with suppress(httpx.HTTPError):  # a notice that the model did not get comes back
            async with tab.notices(wait=50) as notices:
                await (answer(*notices) if notices else asyncio.sleep(5))


async def chat() -> None:
    listener = asyncio.create_task(speak_first() if "--speak-first" in sys.argv else asyncio.sleep(0))
    while line := await asyncio.to_thread(sys.stdin.readline):
        if line.startswith("/dig "):
            print(await tab.hand_over(line.removeprefix("/dig ")), flush=True)
        else:
            async with tab.notices() as notices:
                await answer(*notices, line.strip())
    listener.cancel()


asyncio.run(chat())
