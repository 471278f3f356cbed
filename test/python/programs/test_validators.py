"""The schemas are in validators.test.ts. Without its guard, each large case crashes or runs for minutes."""

import pytest

from bindings.sample.validators import SCHEMA, Issue, validate


def nest(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("definition", "valid", "invalid"),
    [
        ("Ids", [1790000000000000001, 1790000000000000002], [2**64, 2**64]),
        ("Int64", 2**63 - 1, 2**63),
        ("Int64", -(2**63), -(2**63) - 1),
        ("Int64", 1.0, True),
        ("Even", 1790000000000000002, 1790000000000000001),
        ("Shard", 9007199254740993, 9007199254740992),
        ("Double", 1.7976931348623157e308, float("inf")),
        ("Double", 0.5, float("nan")),
        ("Sharded", {"shard": 2**53 + 1, "a": 1}, {"shard": 2**53, "a": 1}),
        ("Names", {"\ud83d": "\ud83d"}, {"a": "\ud83db"}),
        ("Names", {}, {chr(0xD83D): 1, chr(0xD83E): "a"}),
        ("Names", {}, {"a": object()}),
        ("a/b~ c%é#", {"$ref": 'https://example.invalid/"""'}, {"$ref": ""}),
    ],
)
def test_gives_the_verdict(definition, valid, invalid):
    assert validate(definition, valid) == []
    assert len(validate(definition, invalid)) == 1
    assert not SCHEMA.accepts(definition, invalid)


@pytest.mark.parametrize("definition", ["Tree", "NoTree"])
def test_refuses_a_value_that_would_overflow_the_stack(definition):
    cycle = []
    cycle.append(cycle)
    too_deep = Issue("must not be nested more than 512 levels deep", ())
    assert validate(definition, nest(513)) == [too_deep]
    assert validate(definition, nest(100_000)) == [too_deep]
    assert validate(definition, cycle) != []
    assert not SCHEMA.accepts(definition, nest(100_000))


def test_measures_only_the_recursive_parts():
    assert validate("Call", {"params": {"any": nest(100_000)}}) == []
    assert len(validate("Call", {"params": {"tree": nest(100_000)}})) == 1


def test_reads_a_value_at_the_limit():
    assert SCHEMA.accepts("Tree", nest(512))
    assert validate("Tree", nest(512)) == []
    assert len(validate("NoTree", nest(512))) == 1


def test_finds_the_mistake_in_a_recursive_union():
    value = 1
    for _ in range(60):
        value = {"a": 1, "b": 1, "next": value}
    assert validate("Chain", value) == [Issue("must be an object", ("next",) * 60)]


def test_lists_few_issues_of_a_value_with_very_many():
    assert len(validate("Tree", [1] * 500)) == 100
    assert validate("Tree", [1] * 200_000) == [Issue("must be an array", (0,))]
    assert len(validate("Lists", [1] * 200_000)) == 1


def test_gives_up_on_a_pattern_that_backtracks():
    text = "a" * 80 + "!"
    too_long = "takes too long to match against its pattern"
    assert validate("Words", [text]) == [Issue(too_long, (0,))]
    assert len(validate("Words", [text] * 500)) == 1
    assert validate("Short", text) == [Issue("must have at most 20 characters", ())]


def test_names_the_field_that_is_not_json():
    assert validate("Names", {"a": "b", "c": {1}}) == [
        Issue("must be JSON, not a set", ("c",))
    ]


def test_never_quotes_the_value():
    assert validate("Names", {"a": "secret"}) == [
        Issue("must have at most 1 character", ("a",))
    ]


def test_refuses_an_unknown_definition():
    with pytest.raises(KeyError):
        validate("Missing", 1)
