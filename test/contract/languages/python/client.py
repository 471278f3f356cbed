"""The contract's client in Python. ../../README.md describes its commands."""

import asyncio
import json
import sys

import httpx2
from generated.base.client import BaseClient, BaseClientExtension
from generated.contract import meta, types
from generated.contract.client import (
    ContractClient,
    ContractClientExtension,
    ExtensionError,
)
from generated.rival.client import RivalClient, RivalClientExtension
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

CONTRACT = "com.example/contract"

declaration = ContractClientExtension(settings=types.ClientSettings(locale="en"))
clients, running = {}, {}


def write(id, **line):
    print(json.dumps({"id": id, **line}), flush=True)


def dump(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def connect(id, to):
    class Hearing(BaseClientExtension):
        async def on_rang(self, params):
            method = f"notifications/{CONTRACT}-base.rang"
            write(id, notification={"method": method, "params": params.to_wire()})

    if "url" in to:
        http = httpx2.AsyncClient(headers=to["headers"], timeout=None)
        server = streamable_http_client(to["url"], http_client=http)
    else:
        server = StdioServerParameters(command=to["command"][0], args=to["command"][1:])
    extensions = [Hearing(), declaration, RivalClientExtension()]
    mode = "legacy" if to["legacy"] else "auto"
    async with Client(server, extensions=extensions, mode=mode) as clients[id]:
        write(id, result=ContractClient(clients[id]).server_settings().to_wire())
        await asyncio.Future()


async def relay(id, notifications):
    async for each in notifications:
        params = each.params.to_wire()
        write(id, notification={"method": each.method, "params": params})


async def listen(id, client, extension, asked):
    opening = (
        RivalClient(client).listen(**asked)
        if extension == "rival"
        else ContractClient(client).listen(entry_ids=asked.get("entryIds"))
    )
    async with opening as subscription:
        agreed = subscription.filter.to_wire() if subscription.filter else {}
        write(id, acknowledged=agreed)
        await relay(id, subscription)
    return {}


def dump_list(result, name, fields):
    """A list as JSON again, with the fields that the generated code reads from each entry."""

    def restore(entry):
        wire, added = dump(entry), fields.get(entry)
        added = added.to_wire() if added else {}
        annotations = wire.get("annotations", {}) | added.get("annotations", {})
        return wire | added | ({"annotations": annotations} if annotations else {})

    return dump(result) | {name: [*map(restore, getattr(result, name))]}


async def call_core(client, method, params):
    match method:
        case "tools/list":
            return dump_list(await client.list_tools(), "tools", meta.TOOL_FIELDS)
        case "resources/list":
            listed = await client.list_resources()
            return dump_list(listed, "resources", meta.RESOURCE_FIELDS)
        case "prompts/list":
            return dump_list(await client.list_prompts(), "prompts", meta.PROMPT_FIELDS)
        case "resources/read":
            return dump(await client.read_resource(params["uri"]))
        case "prompts/get":
            return dump(await client.get_prompt(params["name"]))
    try:
        with declaration.tools_call_params(types.Ticket(ticket=params.get("ticket"))):
            return dump(await client.call_tool(params["name"], params.get("arguments")))
    except ExtensionError as error:
        if error.reason != "unresolved":
            raise
        return error.result.to_wire()


async def call(id, connection, extension, method, params=None):
    client, params = clients[connection], params or {}
    contract = ContractClient(client, meta=params.pop("_meta", None))
    match method.removeprefix(CONTRACT):
        case "subscriptions/listen":
            return await listen(id, client, extension, params["notifications"])
        case "notifications/com.example/contract.poked":
            await contract.notify_poke(**params)
            return {}
        case "-base.ring":
            result = await BaseClient(client).ring(**params)
        case ".identify" if extension == "rival":
            result = await RivalClient(client).identify()
        case ".list":
            result = await contract.list_ids(**params)
        case ".echo":
            drawing = types.Drawing.from_wire(params["drawing"])
            result = await contract.echo(drawing=drawing)
        case ".count":
            async with contract.count_stream(**params) as stream:
                await relay(id, stream)
                result = await stream.result()
        case name if name.startswith("."):
            result = await getattr(contract, name[1:])(**params)
        case _:
            return await call_core(client, method, params)
    return result.to_wire()


async def carry_out(id, **command):
    try:
        if "connect" in command:
            await connect(id, command["connect"])
        else:
            write(id, result=await call(id, **command))
    except Exception as raised:  # noqa: BLE001 - the driver judges it
        error = raised.__cause__ if isinstance(raised, ExtensionError) else raised
        if isinstance(error, MCPError):
            write(id, error=dump(error.error))
        else:
            write(id, failure=repr(raised))


async def main():
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        command = json.loads(line)
        if command.get("cancel"):
            running[command["id"]].cancel()
        else:
            running[command["id"]] = asyncio.create_task(carry_out(**command))


asyncio.run(main())
