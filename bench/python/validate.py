"""Prints the microseconds that each validator takes for one official example."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fastjsonschema
import jsonschema_rs
from jsonschema import Draft202012Validator

Validator = Callable[[object], object]

validate = importlib.import_module("generated.core.validators").validate
published = Path(sys.argv[1])
definitions = json.loads((published / "schema.json").read_text("utf-8"))["$defs"]
examples = [
    (file.parent.name, json.loads(file.read_text("utf-8")))
    for file in published.glob("examples/*/*.json")
]
examples = [(name, value) for name, value in examples if not validate(name, value)]


def select_schema(name: str) -> dict[str, object]:
    return {"$defs": definitions, "$ref": f"#/$defs/{name}"}


def pair_cases(
    validator_for: Callable[[str], Validator],
) -> list[tuple[Validator, object]]:
    validators = {name: validator_for(name) for name in {name for name, _ in examples}}
    return [(validators[name], value) for name, value in examples]


contenders = {
    "ours": (20, pair_cases(lambda name: partial(validate, name))),
    "jsonschema-rs": (
        20,
        pair_cases(
            lambda name: jsonschema_rs.validator_for(select_schema(name)).is_valid
        ),
    ),
    "fastjsonschema": (
        20,
        pair_cases(
            lambda name: fastjsonschema.compile(
                select_schema(name), use_default=False, use_formats=False
            )
        ),
    ),
    "jsonschema": (
        1,
        pair_cases(lambda name: Draft202012Validator(select_schema(name)).validate),
    ),
}

# Rounds alternate, and each side's best one counts, so that a busy machine treats all alike.
best = dict.fromkeys(contenders, float("inf"))
for _ in range(10):
    for name, (passes, work) in contenders.items():
        start = time.process_time()
        for check, value in work * passes:
            check(value)
        best[name] = min(
            best[name], (time.process_time() - start) * 1e6 / len(work) / passes
        )
json.dump({"examples": len(examples), **best}, sys.stdout)
