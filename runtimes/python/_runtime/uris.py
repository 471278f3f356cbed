"""One spelling for all the URIs that lead to the same resource, so that a rule sees what is served.

The SDK finds a resource by its URI as it was sent, and then decodes a template's values. A rule
that refuses `doc://files/hr/pay` would let `doc://files/%68r%2Fpay` through.
"""

import re
from collections.abc import Callable
from typing import Final, cast
from urllib.parse import unquote

from mcp import MCPError
from mcp.server import HandlerResult
from mcp_types import INVALID_PARAMS

from .envelope import find_object

Find = Callable[[str], object]
"""What a URI leads to: the URI of a registered resource, a template with its values, or None."""

_PARTS: Final = re.compile(r"((?:[^:/?#]+:)?(?://[^/?#]*)?)([^?#]*)(.*)", re.DOTALL)
_ESCAPE: Final = re.compile(r"%[\da-f]{2}|%", re.IGNORECASE | re.ASCII)
_UNRESERVED: Final = re.compile(r"[\w.~-]", re.ASCII)

_ESCAPED_CHARACTER: Final = re.compile(
    r"(%[0-7][\dA-F]|%[C-F][\dA-F](?:%[89AB][\dA-F])+)"
)

_MAX_LENGTH: Final = 65_536
"""The SDK matches no template to a longer URI."""

_MAX_EFFORT: Final = 2_000_000
"""How many characters may be matched for one URI."""


def spell_uri(uri: str, find: Find) -> str:
    """Returns the URI under which a resource is registered. For a template, it decodes the values as the template's function gets them.

    An escape stays only where the template needs it, such as `%2F` in `{name}`.
    """
    found = find(uri)
    if isinstance(found, str):
        return found
    if len(uri) > _MAX_LENGTH:
        return uri
    spelt = normalise_uri(uri)
    if find(spelt) is None:
        # A template may have been registered in a spelling that is not normal.
        return spelt if found is None else _decode(uri, find)
    # Decoding can bring a dot segment to light, as in `public%2F..%2Fhr`.
    decoded = _decode(spelt, find)
    resolved = _resolve_dots(decoded)
    return decoded if resolved == decoded else _decode(resolved, find)


def restore_uri(result: HandlerResult, spelt: str, asked: str) -> HandlerResult:
    """Puts the URI that the client sent back into the result of a read."""
    wire = find_object(result)
    if spelt == asked or wire is None or not isinstance(wire.get("contents"), list):
        return result
    contents = [
        {**item, "uri": asked} if item.get("uri") == spelt else item
        for item in cast("list[dict[str, object]]", wire["contents"])
    ]
    return {**wire, "contents": contents}


def normalise_uri(uri: str) -> str:
    """Applies section 6.2.2 of RFC 3986. The case of the scheme and the host stays, since the SDK tells them apart by it."""

    def respell(escape: re.Match[str]) -> str:
        # A lone "%" is escaped too. Otherwise "%%36%38" would become "%68", which is "h" to the next reader.
        if escape[0] == "%":
            return "%25"
        character = unquote(escape[0])
        return character if _UNRESERVED.match(character) else escape[0].upper()

    return _resolve_dots(_ESCAPE.sub(respell, uri))


def _resolve_dots(uri: str) -> str:
    start, path, rest = cast("re.Match[str]", _PARTS.match(uri)).groups()
    first, *segments = path.split("/")
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1:] in (["."], [".."]):
        kept.append("")
    return f"{start}{'/'.join([first, *kept])}{rest}"


def _decode(uri: str, find: Find) -> str:
    """Decodes as many escapes as it can while the URI still leads to the same resource with the same values."""
    target = find(uri)
    if isinstance(target, str):
        return target
    # The escapes are at the odd places. A "%25" stays, so that nothing is ever decoded twice.
    pieces = _ESCAPED_CHARACTER.split(uri)
    untried = [[at for at in range(1, len(pieces), 2) if pieces[at] != "%25"]]
    effort = 0
    while untried and (places := untried.pop()):
        effort += len(uri)
        if effort > _MAX_EFFORT:
            raise MCPError(INVALID_PARAMS, "The URI has too many escaped delimiters")
        trial = pieces.copy()
        for at in places:
            trial[at] = unquote(trial[at])
        if find("".join(trial)) == target:
            pieces = trial
        elif half := len(places) // 2:
            untried += [places[half:], places[:half]]
    return "".join(pieces)
