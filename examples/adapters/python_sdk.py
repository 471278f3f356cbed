"""An adapter for `mcp-extgen verify`, over the wire types of the official Python SDK.

The SDK checks the messages of 2026-07-28 against these types. Its public types, in
`mcp_types` itself, serve every revision, and so accept more on purpose.
"""

import json
import sys
from functools import cache

import mcp_types._v2026_07_28 as wire
from pydantic import TypeAdapter, ValidationError

# The definitions that the SDK knows by another name.
SDK_NAMES = {"SubscriptionsListenResultMetaObject": "SubscriptionsListenResultMeta"}


@cache
def create_adapter(name: str) -> TypeAdapter[object]:
    return TypeAdapter(getattr(wire, name))


def answer(definition: str, value: object) -> object:
    name = SDK_NAMES.get(definition, definition)
    if not hasattr(wire, name):
        return {"unknown": True}
    adapter = create_adapter(name)
    try:
        decoded = adapter.validate_python(value, by_name=False)
    except ValidationError:
        return {"valid": False}
    # These are the options with which the SDK encodes what it sends.
    encoded = adapter.dump_python(
        decoded, mode="json", by_alias=True, exclude_none=True
    )
    return {"valid": True, "value": encoded}


for line in sys.stdin.buffer:
    asked = json.loads(line)
    print(json.dumps(answer(asked["definition"], asked["value"])), flush=True)
