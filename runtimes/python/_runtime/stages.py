"""The one way through a server. Each request and each notification of a client passes these stages.

1. authenticate        The SDK verifies the token, before any of the body is read.
2. read within limits  The body is read while it fits its caller's budget (`http_limits.py`).
3. normalise           A URI gets the spelling by which its resource is then found.
4. negotiate           What the server offers meets what the client declares.
5. check params
6. around              An extension's rule may refuse, answer or change a tool call.
7. handle
8. check and decorate the result
9. answer              An unexpected error is logged, and its text is kept from the client.

The SDK lets an extension see a message only after its own middleware has. So `ServerStages`
is middleware of the whole server, and `pass_extension_stages` runs inside it.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Final, Generic, TypeVar

from mcp.server import CallNext, HandlerResult
from mcp_types.methods import SPEC_CLIENT_METHODS

from .answers import make_public_error
from .context import Context, Request
from .envelope import CALL_TOOL, LISTEN, READ_RESOURCE
from .uris import restore_uri

ParamsT = TypeVar("ParamsT")
ReplyT = TypeVar("ReplyT")
ResultT = TypeVar("ResultT")


_AMENDED: Final = frozenset(SPEC_CLIENT_METHODS) - {CALL_TOOL, LISTEN}


@dataclass(frozen=True, kw_only=True)
class ServerStages:
    """What a host does at the stages that the SDK keeps from an extension."""

    spell_uri: Callable[[str], Awaitable[str]]
    decorate: Callable[[Request, CallNext], Awaitable[HandlerResult]] | None
    """Serves a request, and changes the tools' results that it delivers."""
    amend_result: Callable[[HandlerResult, Request], HandlerResult]
    """Adds the extensions' settings and fields to a core method's result."""

    async def run(self, request: Request, call_next: CallNext) -> HandlerResult:
        """Passes any message through stage 3, the rest of the server, and the end of stage 8."""
        params = request.params or {}
        asked = params.get("uri") if request.method == READ_RESOURCE else None
        if isinstance(asked, str):
            # 3. Normalise.
            spelt = await self.spell_uri(asked)
            result = await call_next(replace(request, params={**params, "uri": spelt}))
            result = restore_uri(result, spelt, asked)
        elif self.decorate:
            result = await self.decorate(request, call_next)
        else:
            # Stages 4 to 7 are the SDK's, or those of `pass_extension_stages`.
            result = await call_next(request)
        # 8. Decorate the result.
        is_amended = request.method in _AMENDED
        return self.amend_result(result, request) if is_amended else result


@dataclass(frozen=True, kw_only=True)
class Operation(Generic[ParamsT, ReplyT, ResultT]):
    """What one kind of message does at each stage. It cannot skip or reorder one."""

    admit: Callable[[Context], None]
    """Raises unless the negotiation allows the message."""
    check_params: Callable[[Context], ParamsT]
    """Gives the params as a model, or raises -32602."""
    handle: Callable[[ParamsT, Context], Awaitable[ReplyT]]
    """The author's rule or handler."""
    check_result: Callable[[ReplyT, Context], ResultT]
    """Gives the result as it is sent, or raises if it must not be."""


async def pass_extension_stages(
    operation: Operation[ParamsT, ReplyT, ResultT], context: Context
) -> ResultT:
    """Passes a message that an extension serves or wraps through stages 4 to 9."""
    try:
        # 4. Negotiate.
        operation.admit(context)
        # 5. Check params.
        params = operation.check_params(context)
        # 6 and 7. Pass the rule, and handle.
        reply = await operation.handle(params, context)
        # 8. Check the result.
        return operation.check_result(reply, context)
    except Exception as error:  # noqa: BLE001 - it is logged or raised
        # 9. Answer. An error at any other stage ends here.
        raise make_public_error(context.request.method, error) from None
