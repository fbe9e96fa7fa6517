"""An AgentService that answers at once."""

import asyncio

from aegean_grpc.client.agent_server import AgentServer


async def _respond(_prompt: str) -> str:
    return "Each crate holds six, and there are seven crates.\nAnswer: 42"


async def serve() -> None:
    async with AgentServer(_respond).listening("127.0.0.1:0") as address:
        print(f"serving on {address}", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve())
