"""Seeded pydantic models as a team might write them.

`export` prints their JSON Schema. `check` holds the bindings of that schema to them.
"""

import importlib
import json
import random
import sys
from collections.abc import Callable
from enum import Enum
from functools import reduce
from operator import or_
from typing import Annotated, Literal, NamedTuple

from in_code import build_in_code, list_classes
from pydantic import ConfigDict, Field, create_model
from pydantic.json_schema import models_json_schema

SEED, MODELS, VALUES = 30, 120, 15
chance = random.Random(SEED)


class Kind(NamedTuple):
    annotation: object
    make: Callable[[], object]


class Colour(str, Enum):
    RED = "red"
    GREEN = "green"


def one_of(annotation, *values):
    return Kind(annotation, lambda: chance.choice(values))


SCALARS = [
    one_of(bool, True, False),
    one_of(int, 0, -7, 2**53 + 1, -(2**63), 10**30),
    one_of(float, 0.1, 2.0, 1e23, -5e-324, 1.7976931348623157e308),
    one_of(str, "", "tea", "😀", "null"),
    one_of(Annotated[int, Field(ge=1, le=2**63 - 1)], 1, 2**63 - 1),
    one_of(Annotated[float, Field(gt=0, multiple_of=0.25)], 0.25, 3.0),
    one_of(Annotated[str, Field(pattern=r"^\d{4}$")], "0042", "9999"),
    one_of(Annotated[str, Field(min_length=1, max_length=2)], "a", "😀😀"),
    one_of(Literal["a", "b"], "a", "b"),
    one_of(Literal[1, 2], 1, 2),
    one_of(Colour, *Colour),
    one_of(int | str, 1, "1"),
    one_of(object, None, 2.0, 1e23, [1.0, None], {"a": {"b": None}}),
    one_of(dict[str, object], {}, {"x": 2.0, "y": None}),
]
models: list[Kind] = []
tagged: list[Kind] = []


def make_union(members, **field):
    union = reduce(or_, [each.annotation for each in members])
    return Kind(Annotated[union, Field(**field)], lambda: chance.choice(members).make())


def choose_kind(depth):
    roll = chance.randrange(9 if depth else 1)
    if roll == 1 and models:
        return chance.choice(models[:40])
    if roll in (2, 3) and len(tagged) > 2:
        options = {"discriminator": "kind"} if roll == 2 else {}
        return make_union(chance.sample(tagged[:30], 3), **options)
    if roll == 4 and len(models) > 2:
        return make_union(chance.sample(models[:40], 2))
    if roll < 5:
        return chance.choice(SCALARS)
    annotation, make = choose_kind(depth - 1)
    return chance.choice(
        [
            Kind(annotation | None, lambda: chance.choice([None, make()])),
            Kind(
                list[annotation], lambda: [make() for _ in range(chance.randrange(3))]
            ),
            Kind(dict[str, annotation], lambda: {"key": make()}),
            Kind(tuple[annotation, int], lambda: (make(), 1)),
        ]
    )


def add_model(name):
    is_tagged = chance.random() < 0.5
    # Nothing else tells a model that has no tag from the other members of its union.
    kinds = {"cents" if is_tagged else f"only_{name.lower()}": SCALARS[1]}
    fields = {key: (int, ...) for key in kinds}
    if is_tagged:
        fields["kind"] = (Literal[name], name)
    for key in chance.sample(["dry_run", "keep_days", "note", "items", "extra"], 3):
        kinds[key] = kind = choose_kind(2)
        alias = key.title().replace("_", "") if chance.random() < 0.3 else None
        annotation, default = chance.choice(
            [
                (kind.annotation, ...),
                (kind.annotation, kind.make()),
                (kind.annotation | None, None),
                (kind.annotation | None, kind.make()),
            ]
        )
        if annotation is not kind.annotation:
            kinds[key] = Kind(None, lambda k=kind: chance.choice([None, k.make()]))
        fields[key] = (annotation, Field(default, alias=alias))
    config = ConfigDict(
        extra=chance.choice(["ignore", "forbid"]),
        validate_by_name=True,
        serialize_by_alias=True,
    )
    model = create_model(name, __config__=config, **fields)

    def make():
        return model(
            **{
                key: kind.make()
                for key, kind in kinds.items()
                if model.model_fields[key].is_required() or chance.random() < 0.5
            }
        )

    models.append(Kind(model, make))
    if is_tagged:
        tagged.append(models[-1])


def is_same(one, other):
    """Equality that tells 2 from 2.0 and from True."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def check(theirs):
    to_wire = importlib.import_module("bindings._runtime.wire").to_wire
    validate = importlib.import_module("bindings.team.validators").validate
    model, name = type(theirs), type(theirs).__name__
    generated = getattr(importlib.import_module("bindings.team.types"), name)

    wire = to_wire(theirs)
    assert validate(name, wire) == [], wire
    assert model.model_validate(wire) == theirs, wire
    ours = generated.from_wire(wire)
    assert is_same(ours.to_wire(), wire), (ours, wire)
    assert list_classes(ours) == list_classes(theirs), wire

    # A peer may leave out what is at its default, which then reads as that default.
    required = {
        field.alias or key: wire[field.alias or key]
        for key, field in model.model_fields.items()
        if field.is_required()
    }
    sparse = generated.from_wire(required)
    assert is_same(sparse.to_wire(), required), required
    read = {
        field.alias or key: to_wire(getattr(sparse, key))
        for key, field in generated.model_fields.items()
    }
    assert model.model_validate(read) == model.model_validate(required), required

    sent = build_in_code(ours).to_wire()
    assert validate(name, sent) == [], sent
    assert model.model_validate(sent) == theirs, sent
    assert list_classes(generated.from_wire(sent)) == list_classes(theirs), sent


for number in range(MODELS):
    add_model(f"Model{number}")

if sys.argv[1] == "export":
    _, schema = models_json_schema([(each.annotation, "validation") for each in models])
    json.dump(schema, sys.stdout)
else:
    values = [each.make() for each in models for _ in range(VALUES)]
    for value in values:
        check(value)
    print(len(values))
