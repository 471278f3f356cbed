"""The contract's server in Python. ../../README.md says what it must do."""

import asyncio
import math
import socket
import sys
import time

import uvicorn
from generated.base.server import BaseExtension
from generated.base.types import Bell, MovedResult
from generated.channel.server import ChannelExtension
from generated.contract import meta, types
from generated.contract.server import ContractExtension, ExtendedServer, LockedError
from generated.rival.server import RivalExtension
from generated.rival.types import Greeted, IdentifyResult
from mcp.server import MethodMiddleware
from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend
from mcp.server.auth.provider import AccessToken
from mcp.server.mcpserver import Context
from mcp_types import CallToolResult, TextContent, ToolAnnotations
from starlette.middleware.authentication import AuthenticationMiddleware

PAGE_SIZE = 2
FLOOD = 20_000
MOVED = MovedResult(to="attic")


def label(text):
    return types.Label(text=text)


class Base(BaseExtension):
    async def ring(self, params, context):
        if params.bell == "elsewhere":
            return MOVED
        if not context.legacy:
            return {"ttlMs": 500}
        await self.notify_rang(Bell(bell=params.bell))


class AroundReads(MethodMiddleware):
    async def on_read_resource(self, ctx, params, call_next):
        if params.uri == "doc://files/private":
            raise LockedError(types.Lock(holder="ada"))
        result = await call_next(ctx, params)
        result.contents = [
            meta.RESOURCE_CONTENTS_LABEL.set(each, label("contents"))
            for each in result.contents
        ]
        return result


class Contract(ContractExtension):
    def __init__(self):
        super().__init__(settings=self.choose_settings)
        self.texts = {}

    def choose_settings(self, context):
        client = self.client_settings(context)
        return types.ServerSettings(
            counting=True, purging=False, locale=client and client.locale
        )

    def middleware_layers(self):
        return [*super().middleware_layers(), AroundReads()]

    async def put(self, params, context):
        if params.id == "locked":
            raise LockedError(types.Lock(holder="ada"))
        created = params.id not in self.texts
        self.texts[params.id] = params.text
        await self.publish_changed(types.Entry(id=params.id, text=params.text))
        return types.PutResult(created=created)

    async def get(self, params, context):
        if params.id == "later":
            return types.PendingResult(retry_ms=50)
        if params.id == "elsewhere":
            return MOVED
        return types.GetResult(text=self.texts.get(params.id))

    async def list_ids(self, params, context):
        rest = sorted(
            each
            for each in self.texts
            if each.startswith(params.prefix) and each > (params.cursor or "")
        )
        ids = rest[:PAGE_SIZE]
        has_more = len(rest) > PAGE_SIZE
        return types.ListResult(ids=ids, next_cursor=ids[-1] if has_more else None)

    async def count(self, params, context):
        for number in range(1, params.to + 1):
            await self.notify_counted(types.Counted(number=number), context)
        return types.CountResult(total=params.to)

    async def echo(self, params, context):
        return types.EchoResult(drawing=params.drawing, scale=params.drawing.scale)

    async def describe(self, context):
        client, labelled = (
            self.client_settings(context),
            meta.REQUEST_LABEL.get(context),
        )
        result = types.DescribeResult(
            negotiated=context.negotiated,
            legacy=context.legacy,
            caller=context.caller and context.caller.client_id,
            locale=client and client.locale,
            label=labelled and labelled.text,
        )
        return meta.RESULT_LABEL.set(result, label("described"))

    async def fail(self, params, context):
        if params.how == "throw":
            raise OSError("secret")
        return {"total": -1}

    async def flood(self, params, context):
        # Each `publish` lets the subscribers run, unless all start at once.
        entry = types.Entry(id=params.id, text="flood")
        await asyncio.gather(*(self.publish_changed(entry) for _ in range(FLOOD)))
        return types.CountResult(total=FLOOD)

    async def identify(self, context):
        return types.IdentifyResult(extension="contract")

    async def on_poke(self, params, context):
        await self.publish_changed(types.Entry(id=params.id, text="poked"))

    async def accept_subscription(self, filter, context):
        own = context.caller and f"private-{context.caller.client_id}"
        asked = filter.entry_ids or []
        allowed = [e for e in asked if not e.startswith("private") or e == own]
        return types.Filter(entry_ids=allowed)

    def matches_subscription(self, notification, filter, context):
        return notification.params.id in (filter.entry_ids or [])

    async def around_tool_call(self, params, context, call_next):
        if params.name == "queue" and context.negotiated and not context.legacy:
            return types.QueuedResult(position=1)
        return await call_next(params)

    async def decorate_tool_result(self, result, name, context):
        for block in result.content:
            if block.type == "text":
                block.text = block.text.replace("secret", "******")
        return result


class Rival(RivalExtension):
    async def identify(self, context):
        return IdentifyResult(extension="rival")

    async def feed_subscription(self, filter, context):
        await self.notify_greeted(Greeted(text="welcome"), context)


contract = Contract()
channel = ChannelExtension(settings={"number": 4})
server = ExtendedServer(
    "contract", extensions=[Base(), contract, Rival(), channel], log_level="CRITICAL"
)
server.max_subscriptions = 16


@server.tool(
    annotations=ToolAnnotations(read_only_hint=True),
    meta=meta.TOOL_LABEL.entry(label("tool"))
    | meta.TOOL_FIELDS.entry({"cost": 1, "annotations": {"reviewed": True}}),
)
def greet(name: str, context: Context) -> CallToolResult:
    added = contract.tools_call_params(contract.context(context))
    ticket = f" ({added.ticket})" if added and added.ticket else ""
    block = TextContent(text=f"Hello, {name}{ticket}")
    return CallToolResult(content=[meta.CONTENT_LABEL.set(block, label("greeting"))])


@server.tool(structured_output=False)
def queue() -> str:
    return "done"


@server.resource(
    "doc://files/open",
    name="open",
    meta=meta.RESOURCE_LABEL.entry(label("resource"))
    | meta.RESOURCE_FIELDS.entry(types.Cost(cost=2)),
)
def read_open() -> str:
    return "open"


@server.resource("doc://files/private", name="private")
def read_private() -> str:
    return "private"


@server.prompt(
    meta=meta.PROMPT_LABEL.entry(label("prompt"))
    | meta.PROMPT_FIELDS.entry(types.Cost(cost=3))
)
def hello() -> str:
    return "Hello"


@server.completion()
async def complete(ref, argument, context):
    """The extension needs the capability `completions`, which the SDK advertises once it has this handler."""


class Verifier:
    """Takes the token for the caller's name."""

    async def verify_token(self, token):
        seconds = 2 if token.startswith("brief") else 3600
        expires_at = math.ceil(time.time()) + seconds
        return AccessToken(
            token=token, client_id=token, scopes=[], expires_at=expires_at
        )


def serve_http():
    # The SDK's own `auth` would refuse a request that has no token.
    app = AuthenticationMiddleware(
        AuthContextMiddleware(server.streamable_http_app()),
        BearerAuthBackend(Verifier()),
    )
    config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
        uvicorn.Server(config).run([listener])


if sys.argv[1] == "stdio":
    server.run("stdio")
else:
    serve_http()
