"""Gives the issues of each value in a file, and what a valid one is after a trip through its type.

The same value built in code must gain nothing but tags, and come back as the same classes.
"""

import importlib
import json
import sys

from in_code import build_in_code, list_classes
from pydantic import BaseModel

wire = importlib.import_module("bindings._runtime.wire")


def is_within(value, sent):
    """Whether what was sent is the value, with at most some scalar fields more."""
    if isinstance(value, list) and isinstance(sent, list):
        return len(value) == len(sent) and all(map(is_within, value, sent))
    if not (isinstance(value, dict) and isinstance(sent, dict)):
        return value == sent
    added = [sent[key] for key in sent.keys() - value.keys()]
    return all(isinstance(each, (str, int, float)) for each in added) and all(
        key in sent and is_within(each, sent[key]) for key, each in value.items()
    )


def judge(module, definition, type_name, values):
    validators = importlib.import_module(f"bindings.{module}.validators")
    types = importlib.import_module(f"bindings.{module}.types")
    wire_type = wire.WireType(getattr(types, type_name), None)
    for value in values:
        issues = validators.validate(definition, value)
        outcome = {"issues": [issue._asdict() for issue in issues]}
        if not issues:
            try:
                built = wire_type.from_wire(value)
                outcome["value"] = wire.to_wire(built)
                if isinstance(built, BaseModel):
                    outcome["dumped"] = json.loads(built.model_dump_json())
                sent = wire.to_wire(build_in_code(built))
                assert is_within(value, sent), sent
                # A rule such as `not` may forbid the optional tags that code adds.
                if sent == value or not validators.validate(definition, sent):
                    classes = list_classes(wire_type.from_wire(sent))
                    assert classes == list_classes(built), (sent, classes)
            except Exception as error:  # noqa: BLE001
                outcome["value"] = {"raised": str(error)}
        yield outcome


with open(sys.argv[1], encoding="utf-8") as file:
    json.dump([list(judge(*group)) for group in json.load(file)], sys.stdout)
