"""The official Python MCP client, driven over a pipe by the Node tests.

Each line in is a JSON object and gets one line out. The first says how to connect;
every later one is a tool call.
"""

import json
import sys
from contextlib import AsyncExitStack

import anyio
import httpx2
from mcp.client.client import Client
from mcp.client.stdio import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def receive():
    line = await anyio.to_thread.run_sync(sys.stdin.readline, abandon_on_cancel=True)
    return json.loads(line) if line else None


def send(**message):
    print(json.dumps(message), flush=True)


async def main():
    settings = await receive()
    session_id = None

    # The client keeps its session id to itself, so read it off the wire.
    async def note_session(request):
        nonlocal session_id
        session_id = request.headers.get("mcp-session-id")

    async with AsyncExitStack() as stack:
        if "url" in settings:
            http = httpx2.AsyncClient(
                headers=settings["headers"],
                event_hooks={"request": [note_session]},
                timeout=None,
                trust_env=False,
            )
            await stack.enter_async_context(http)
            server = streamable_http_client(settings["url"], http_client=http)
        else:
            server = StdioServerParameters(**settings["stdio"])
        client = await stack.enter_async_context(Client(server, mode=settings["mode"]))
        send(version=client.protocol_version)

        while call := await receive():
            result = await client.call_tool(call["name"], call["arguments"])
            send(result=result.model_dump(mode="json"), sessionId=session_id)


anyio.run(main)
