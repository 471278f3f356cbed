"""Prints the microseconds that our models and the SDK's take to encode a list of 100 tools."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from functools import partial

import mcp_types

TOOLS = [
    {
        "name": f"tool_{number}",
        "title": f"Tool {number}",
        "description": "Finds the records that match a query. " * 3,
        "inputSchema": {
            "type": "object",
            "properties": {
                f"argument_{each}": {"type": "string", "description": "What to find."}
                for each in range(number % 8)
            },
            "required": ["argument_0"] if number % 8 else [],
        },
        **({"annotations": {"readOnlyHint": True}} if number % 2 else {}),
    }
    for number in range(100)
]
LIST = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "tools": TOOLS}

ours = importlib.import_module("generated.core.types").ListToolsResult.from_wire(LIST)
theirs = mcp_types.ListToolsResult.model_validate(LIST)
contenders: dict[str, Callable[[], object]] = {
    "ours": ours.to_wire,
    # As the SDK dumps each result.
    "sdk": partial(theirs.model_dump, by_alias=True, mode="json", exclude_none=True),
}
assert all(encode() == LIST for encode in contenders.values())

# Rounds alternate, and each side's best one counts, so that a busy machine treats both alike.
best = dict.fromkeys(contenders, float("inf"))
for _ in range(50):
    for name, encode in contenders.items():
        start = time.process_time()
        for _ in range(10):
            encode()
        best[name] = min(best[name], (time.process_time() - start) * 1e5)
json.dump(best, sys.stdout)
