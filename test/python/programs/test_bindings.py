"""Generated servers and clients, joined by the official SDK."""

import asyncio
import socket
from contextlib import asynccontextmanager

import anyio
import pytest
import uvicorn
from archive import READER, Archive, connect, serve
from mcp import Client, MCPError
from mcp.client import advertise
from mcp.server import Extension, MethodBinding
from mcp.server.mcpserver import Context
from mcp_types import CallToolResult, Request, RequestParams, TextContent
from pydantic import TypeAdapter
from server import Notes
from sse_starlette.sse import AppStatus

from bindings._runtime.streams import get_open_requests
from bindings.archive import types
from bindings.archive.client import (
    ArchiveClient,
    ArchiveClientExtension,
    ExtensionError,
    FullError,
    LockedError,
)
from bindings.archive.server import ArchiveExtension
from bindings.channel.client import ChannelClientExtension
from bindings.channel.server import ChannelExtension
from bindings.channel.types import MessageParams
from bindings.early.client import EarlyClient, EarlyClientExtension
from bindings.early.server import EarlyExtension
from bindings.notes.client import NotesClient, NotesClientExtension
from bindings.notes.types import Note
from bindings.paywall.client import PaywallClient, PaywallClientExtension
from bindings.paywall.server import PaywallExtension
from bindings.paywall.types import Ticket
from bindings.tasks.client import TasksClient, TasksClientExtension
from bindings.tasks.server import TasksExtension
from bindings.tasks.types import CreateTaskResult

pytestmark = pytest.mark.anyio

ARCHIVE = "com.example/archive"
EVERY_MODE = pytest.mark.parametrize("mode", ["auto", "legacy"])


async def raw(client, method, params=None):
    request = Request[dict[str, object], str](method=method, params=params or {})
    result = await client.session.send_request(request, TypeAdapter(dict))
    return {key: value for key, value in result.items() if key != "_meta"}


async def failure(call, kind=MCPError):
    with pytest.raises(kind) as caught:
        await call
    return caught.value


@asynccontextmanager
async def listen(app):
    """Serves an ASGI app on a free port, and gives the URL of its endpoint."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await serving
            # sse_starlette would take this for the end of the process, and cut every later stream.
            AppStatus.should_exit = False


class Tasks(TasksExtension):
    async def get(self, params, context): ...
    async def update(self, params, context): ...
    async def cancel(self, params, context): ...


class Paywall(PaywallExtension):
    async def audit(self, context):
        return CreateTaskResult(
            task_id="t",
            status="working",
            created_at="",
            last_updated_at="",
            ttl_ms=None,
        )


class TestServer:
    async def test_refuses_a_client_that_does_not_declare(self):
        async with Client(serve(Archive())) as client:
            error = await failure(raw(client, f"{ARCHIVE}.find"))
            assert error.code == -32021
            assert error.data == {"requiredCapabilities": {"extensions": {ARCHIVE: {}}}}

    async def test_sends_the_cache_hints_that_a_handler_sets(self):
        async with Client(serve(Archive())) as client:
            result = await raw(client, f"{ARCHIVE}.stats")
        assert (result["ttlMs"], result["cacheScope"]) == (60_000, "public")

    async def test_fills_in_the_envelope(self):
        async with connect(Archive()) as client:
            assert await raw(client, f"{ARCHIVE}.stats") == {
                "resultType": "complete",
                "count": 1,
                "ttlMs": 0,
                "cacheScope": "private",
            }
            assert await raw(client, f"{ARCHIVE}.rebuild") == {"resultType": "complete"}

    @pytest.mark.parametrize(
        "params", [{"name": 5}, {"name": None}, {"name": "a", "more": 1}]
    )
    async def test_refuses_malformed_params_with_their_path(self, params):
        async with connect(Archive()) as client:
            error = await failure(raw(client, f"{ARCHIVE}.find", params))
        assert (error.code, error.data) == (-32602, {"path": [[*params][-1]]})

    @EVERY_MODE
    @pytest.mark.parametrize(
        "name",
        ["secret", "pydantic", "unsendable", "malformed", "unknown", "misplaced"],
    )
    async def test_logs_an_exception_and_keeps_its_text_back(self, name, mode, caplog):
        async with connect(Archive(), mode=mode) as client:
            error = await failure(ArchiveClient(client).open(name=name))
        assert (error.code, error.message, error.data) == (
            -32603,
            "Internal error",
            None,
        )
        assert f"{ARCHIVE}.open failed" in caplog.text

    async def test_names_a_method_that_is_not_implemented(self):
        async with connect(Archive(search=True)) as client:
            error = await failure(ArchiveClient(client).search(name="a"))
        assert error.message == f"{ARCHIVE}.search is not implemented"

    async def test_hides_a_method_whose_setting_is_off(self):
        async with connect(Archive()) as client:
            assert (
                await failure(raw(client, f"{ARCHIVE}.search", {"name": "a"}))
            ).code == -32601
            error = await failure(
                ArchiveClient(client).search(name="a"), ExtensionError
            )
        assert error.reason == "unsupported"

    def test_cannot_be_made_without_its_handlers_or_with_bad_settings(self):
        with pytest.raises(
            TypeError, match=r"abstract(?s:.*)async def find\(self, params: types.Named"
        ):
            ArchiveExtension()
        with pytest.raises(ValueError, match="Invalid settings.*formats"):
            ArchiveClientExtension(settings={})

    @EVERY_MODE
    async def test_hears_valid_notifications(self, mode):
        archive = Archive()
        async with connect(archive, mode=mode) as client:
            await ArchiveClient(client).notify_seen(name=5)
            await ArchiveClient(client).notify_seen(name="a")
            await archive.heard.wait()
        assert archive.seen == ["a"]


class TestClient:
    @EVERY_MODE
    async def test_takes_each_form_of_params(self, mode):
        server = Archive(search=False)
        async with connect(server, mode=mode) as client:
            archive = ArchiveClient(client)
            assert archive.server_settings().search is False
            assert (await archive.find()).count == 0
            assert (await archive.find(types.Named(name="abc"))).count == 3
            assert (await archive.open(name="a")).ttl_ms == 5
            await archive.label(types.Labels(name="a", colour="red"))
        assert server.seen == [{"name": "a", "colour": "red"}]

    @EVERY_MODE
    async def test_raises_declared_errors(self, mode):
        async with connect(Archive(), mode=mode) as client:
            locked = await failure(
                ArchiveClient(client).open(name="locked"), LockedError
            )
            full = await failure(ArchiveClient(client).open(name="full"), FullError)
        assert (locked.code, locked.data.holder) == (1001, "ada")
        assert (full.code, full.message) == (1002, "No room")

    @EVERY_MODE
    async def test_follows_pages_until_a_cursor_repeats(self, mode):
        async with connect(Archive(), mode=mode) as client:
            pages = ArchiveClient(client).list_pages
            assert [page.names async for page in pages()] == [["a"], ["b"]]
            with pytest.raises(ExtensionError, match="repeats an earlier cursor"):
                [page async for page in pages(prefix="loop")]

    @pytest.mark.parametrize(
        ("result", "reason"),
        [
            ({"count": "1"}, "malformed"),
            ({"resultType": "new", "count": 1}, "unknown-kind"),
        ],
    )
    async def test_checks_what_another_server_answers(self, result, reason):
        class ByHand(Extension):
            identifier = ARCHIVE

            def methods(self):
                async def find(request, params):
                    return result

                return [MethodBinding(f"{ARCHIVE}.find", RequestParams, find)]

        async with connect(ByHand()) as client:
            error = await failure(ArchiveClient(client).find(), ExtensionError)
        assert (error.reason, error.result["count"]) == (reason, result["count"])

    async def test_takes_no_notification_that_may_be_a_plain_calls(self):
        exported = f"notifications/{ARCHIVE}.exported"
        answer = anyio.Event()

        class ByHand(Extension):
            identifier = ARCHIVE

            def methods(self):
                async def export(request, params):
                    await answer.wait()
                    return {"count": 0}

                return [MethodBinding(f"{ARCHIVE}.export", RequestParams, export)]

        async with connect(ByHand()) as client:
            archive, requests = ArchiveClient(client), get_open_requests(client.session)
            async with archive.export_stream(name="own") as stream:
                requests.take(exported, {"name": "own"})
                assert (await anext(stream)).params.name == "own"
                beside = asyncio.ensure_future(archive.export(name="other"))
                await asyncio.sleep(0)
                requests.take(exported, {"name": "other"})
                error = await failure(anext(stream), ExtensionError)
            answer.set()
            await beside
        assert error.reason == "malformed"

    async def test_says_what_is_missing(self):
        async with Client(serve(), extensions=[NotesClientExtension()]) as client:
            assert NotesClient(client).server_settings() is None
            error = await failure(NotesClient(client).get(id="a"), ExtensionError)
            assert "does not advertise" in str(error)
            with pytest.raises(ValueError, match="ArchiveClientExtension"):
                ArchiveClient(client)


@EVERY_MODE
class TestStreams:
    async def test_keeps_streams_apart_and_in_order(self, mode):
        async def export(archive, name):
            async with archive.export_stream(name=name) as stream:
                names = [each.params.name async for each in stream]
                return names, (await stream.result()).count

        async with connect(Archive(), mode=mode) as client:
            calls = [export(ArchiveClient(client), f"300/{each}") for each in "abc"]
            assert await asyncio.gather(*calls) == [
                ([f"300/{each} {n}" for n in range(300)], 300) for each in "abc"
            ]

    async def test_raises_an_error_after_the_notifications_before_it(self, mode):
        names = []
        async with connect(Archive(), mode=mode) as client:
            with pytest.raises(LockedError):
                async with ArchiveClient(client).export_stream(
                    name="1/locked"
                ) as stream:
                    async for each in stream:
                        names.append(each.params.name)
        assert names == ["1/locked 0"]

    async def test_cancels_the_request_on_leaving(self, mode):
        archive = Archive()
        async with connect(archive, mode=mode) as client:
            async with ArchiveClient(client).export_stream(name="1/endless") as stream:
                await anext(stream)
            with anyio.fail_after(30):
                await archive.cancelled.wait()


class TestSubscriptions:
    async def test_delivers_what_was_accepted_and_matches(self):
        archive = Archive()
        async with connect(archive) as client:
            listen = ArchiveClient(client).listen
            async with listen(shelves=["greeted", "private"]) as subscription:
                assert subscription.filter.shelves == ["greeted"]
                assert (await anext(subscription)).params.name == "welcome"
                await archive.publish_shelved(types.Named(name="private"))
                await archive.publish_shelved(types.Named(name="greeted"))
                assert (await anext(subscription)).params.name == "greeted"
            async with listen(shelves=["private"]) as subscription:
                assert subscription.filter is None

    async def test_ends_only_the_subscription_whose_filter_fails(self):
        archive = Archive()
        async with connect(archive) as client:
            listen = ArchiveClient(client).listen
            async with (
                listen(shelves=["broken"]) as broken,
                listen(shelves=["a"]) as sound,
            ):
                await archive.publish_shelved(types.Named(name="a"))
                error = await failure(anext(broken), ExtensionError)
                assert (await anext(sound)).params.name == "a"
        assert error.reason == "disconnected"
        assert "hunter2" not in str(error)

    async def test_ends_a_loop_that_falls_too_far_behind(self, monkeypatch):
        monkeypatch.setattr("bindings._runtime.concurrency.MAX_BACKLOG", 3)
        async with (
            connect(Archive()) as client,
            ArchiveClient(client).export_stream(name="5") as stream,
        ):
            await stream.result()
            assert [(await anext(stream)).params.name for _ in range(3)] == [
                "5 0",
                "5 1",
                "5 2",
            ]
            assert (await failure(anext(stream), ExtensionError)).reason == "overflow"

    async def test_refuses_an_undeclared_or_malformed_filter(self):
        listen = {"notifications": {"shelves": 5}}
        async with Client(serve(Archive())) as client:
            assert (
                await failure(raw(client, "subscriptions/listen", listen))
            ).code == -32021
        async with connect(Archive()) as client:
            error = await failure(raw(client, "subscriptions/listen", listen))
        assert (error.code, error.data) == (-32602, {"path": ["shelves"]})


class TestToolCalls:
    async def test_around_changes_params_whether_or_not_negotiated(self):
        async with connect(Archive()) as client, Client(serve(Archive())) as plain:
            assert (await client.call_tool("echo", {"text": "a"})).content[
                0
            ].text == "a!"
            assert (await plain.call_tool("echo", {"text": "a"})).content[
                0
            ].text == "a?"

    async def test_around_fails_as_a_handler_does(self):
        async with connect(Archive()) as client:
            await failure(client.call_tool("echo", {"text": "locked"}), LockedError)
            error = await failure(client.call_tool("echo", {"text": "secret"}))
        assert error.message == "Internal error"

    async def test_sends_a_kind_only_to_a_client_that_declares_it(self):
        class Collecting(ArchiveClientExtension):
            async def resolve_tool_call(self, result, context):
                text = TextContent(type="text", text=result.ticket)
                return CallToolResult(content=[text], structured_content={"result": ""})

        queue = {"text": "queue"}
        async with connect(Archive(), Collecting(settings=READER)) as client:
            assert (await client.call_tool("echo", queue)).content[0].text == "t-1"
        async with connect(Archive()) as client:
            error = await failure(client.call_tool("echo", queue), ExtensionError)
            assert (error.reason, error.result) == (
                "unresolved",
                types.Queued(ticket="t-1"),
            )
        async with Client(serve(Archive())) as client:
            assert (await failure(client.call_tool("echo", queue))).code == -32603

    async def test_carries_added_params(self):
        paywall, declaration = Paywall(), PaywallClientExtension()
        server = serve(Tasks(), paywall)

        @server.tool()
        def ticket(context: Context) -> str:
            return paywall.tools_call_params(paywall.context(context)).ticket or "none"

        async with Client(
            server, extensions=[TasksClientExtension(), declaration]
        ) as client:
            with declaration.tools_call_params(Ticket(ticket="t-2")):
                assert (await client.call_tool("ticket")).content[0].text == "t-2"
            assert (await client.call_tool("ticket")).content[0].text == "none"
            error = await failure(
                raw(client, "tools/call", {"name": "ticket", "ticket": 5})
            )
        assert (error.code, error.data) == (-32602, {"path": ["ticket"]})


class TestRequires:
    async def test_sends_a_required_kind_only_if_its_owner_is_declared(self):
        server = serve(Tasks(), Paywall())
        both = [TasksClientExtension(), PaywallClientExtension()]
        async with Client(server, extensions=both) as client:
            assert (await PaywallClient(client).audit()).to_wire()["ttlMs"] is None
        async with Client(
            server, extensions=[advertise("com.example/paywall")]
        ) as client:
            assert (
                await failure(raw(client, "com.example/paywall.audit"))
            ).code == -32603

    async def test_does_not_start_without_the_required_extension(self):
        with pytest.raises(
            RuntimeError, match="requires the 'io.modelcontextprotocol/tasks'"
        ):
            async with Client(serve(Paywall())):
                pass


class TestLegacy:
    async def test_sends_only_complete_results_without_their_envelope(self):
        server = serve(Notes())
        async with Client(
            server, extensions=[NotesClientExtension()], mode="legacy"
        ) as client:
            notes = NotesClient(client)
            assert await raw(client, "com.example/notes.get", {"id": "a"}) == {
                "note": None
            }
            result = await notes.get(id="a")
            assert (result.result_type, result.ttl_ms) == ("complete", 0)
            await notes.save(note=Note(id="a", text="", tags=["draft"]))
            assert (
                "needs revision 2026-07-28"
                in (await failure(notes.get(id="a"))).message
            )
            error = await failure(
                notes.listen(note_ids=["a"]).__aenter__(), ExtensionError
            )
            assert "needs revision 2026-07-28" in str(error)

    async def test_reads_the_declaration_from_initialize(self):
        async with Client(serve(Notes()), mode="legacy") as client:
            error = await failure(raw(client, "com.example/notes.get", {"id": "a"}))
        assert error.code == -32021

    async def test_withholds_an_extension_that_is_not_for_it(self):
        server = serve(Tasks(), Notes())
        async with Client(
            server, extensions=[TasksClientExtension()], mode="legacy"
        ) as client:
            assert [*client.server_capabilities.extensions] == ["com.example/notes"]
            assert (
                await failure(raw(client, "tasks/get", {"taskId": "t"}))
            ).code == -32601
            await failure(TasksClient(client).get(task_id="t"), ExtensionError)

    async def test_negotiates_under_experimental(self):
        class Early(EarlyExtension):
            async def settings_(self, params, context):
                return {"said": [context.legacy, params.to_wire()]}

        server = serve(Early())
        async with Client(
            server, extensions=[EarlyClientExtension()], mode="legacy"
        ) as client:
            assert client.server_capabilities.experimental == {"com.example/early": {}}
            assert not client.server_capabilities.extensions
            call = EarlyClient(client).settings
            assert (await call()).said == [True, {}]
            assert (await call(note=None)).said == [True, {"note": None}]

    async def test_carries_a_notification_that_belongs_to_no_request(self):
        channel, heard = ChannelExtension(), asyncio.Queue()
        server = serve(channel)

        @server.tool()
        async def ring(context: Context) -> None:
            await channel.notify_message(
                MessageParams(content="hi"), channel.context(context)
            )

        class Hearing(ChannelClientExtension):
            async def on_message(self, params):
                heard.put_nowait(params.content)

        async with Client(server, extensions=[Hearing()], mode="legacy") as client:
            await client.call_tool("ring")
            assert await asyncio.wait_for(heard.get(), 30) == "hi"
        async with Client(server, extensions=[Hearing()]) as client:
            assert (await client.call_tool("ring")).is_error


class TestOverHttp:
    @pytest.fixture
    async def url(self):
        app = serve(Archive()).streamable_http_app(stateless_http=True)
        async with listen(app) as url:
            yield url

    @EVERY_MODE
    async def test_calls_and_streams(self, url, mode):
        declaration = ArchiveClientExtension(settings=READER)
        async with Client(url, extensions=[declaration], mode=mode) as client:
            archive = ArchiveClient(client)
            assert (await archive.open(name="naïve")).ttl_ms == 5
            async with archive.export_stream(name="2") as stream:
                assert [each.params.name async for each in stream] == ["2 0", "2 1"]

    async def test_sends_an_empty_name(self, url):
        async with Client(
            url, extensions=[ArchiveClientExtension(settings=READER)]
        ) as client:
            assert (await ArchiveClient(client).open(name="")).ttl_ms == 5

    async def test_allows_a_missing_name_header(self, url):
        declaration = advertise(ARCHIVE, READER.to_wire())
        async with Client(url, extensions=[declaration]) as client:
            result = await raw(client, f"{ARCHIVE}.open", {"name": "a"})
        assert result["ttlMs"] == 5

    async def test_counts_a_stateless_legacy_call_as_declaring(self, url):
        async with Client(url, mode="legacy") as client:
            assert await raw(client, f"{ARCHIVE}.find") == {"count": 0}
