"""The models of `test/python/fixtures/models`, as a team uses them."""

import copy
import importlib
import math
import pickle
from datetime import date
from decimal import Decimal

import mcp_types
import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel, RootModel, TypeAdapter, ValidationError

from bindings._runtime.errors import ExtensionError
from bindings._runtime.wire import WireType, encode_as, to_wire
from bindings.bank import types as bank
from bindings.bank.validators import validate
from bindings.core import types as core
from bindings.shop import errors, guards
from bindings.shop import types as shop

MOVE = {"kind": "deposit", "cents": 1}


def read(annotation, value):
    return WireType(annotation, None).from_wire(value)


class TestTags:
    def test_a_model_built_in_code_sends_an_optional_tag(self):
        params = bank.BookParams(
            move=bank.Withdrawal(cents=5), tagged=bank.Deposit(cents=1)
        )
        wire = params.to_wire()
        assert wire == {"move": {"kind": "withdrawal", "cents": 5}, "tagged": MOVE}
        assert validate("BookParams", wire) == []
        assert bank.BookParams.from_wire(wire) == params

    def test_an_absent_tag_reads_as_its_default_and_stays_absent(self):
        params = bank.BookParams.from_wire({"move": {"cents": 5}})
        assert params.move.kind == "deposit"
        assert params.to_wire() == {"move": {"cents": 5}}

    def test_a_discriminator_requires_it(self):
        issues = validate("BookParams", {"move": MOVE, "tagged": {"cents": 5}})
        assert [issue.path for issue in issues] == [("tagged", "kind")]

    def test_it_needs_no_default_but_a_lone_constant_is_no_tag(self):
        assert shop.Cash().to_wire() == {"by": "cash"}


class TestUnions:
    def test_the_validator_chooses_where_both_members_would_decode(self):
        assert type(read(shop.Parcel, {"grams": 1})) is shop.Small
        assert type(read(shop.Parcel, {"grams": 1, "crane": True})) is shop.Large

    def test_of_two_valid_members_the_one_that_knows_more_keys_wins(self):
        assert type(read(shop.Place, {"city": "a"})) is shop.City
        assert type(read(shop.Place, {"city": "a", "streetName": "b"})) is shop.Street

    def test_ambiguity_at_every_level_costs_no_more_than_one_choice_each(self):
        value = {}
        for _ in range(60):
            value = {"all": [value]}
        assert to_wire(read(shop.Filter, value)) == value

    def test_a_wrong_value_is_tried_on_one_member(self):
        value = {"all": 1}
        for _ in range(60):
            value = {"all": [value]}
        with pytest.raises(ValidationError) as caught:
            read(shop.Filter, value)
        assert caught.value.error_count() == 1
        with pytest.raises(ValidationError, match="move.Withdrawal.cents"):
            bank.BookParams(move={"kind": "withdrawal", "cents": "5"})

    def test_each_item_of_a_tuple_has_the_class_of_its_position(self):
        route = read(shop.Route, [{"city": "a", "streetName": "b"}, {"city": "c"}, 1])
        assert [type(each) for each in route] == [shop.City, shop.Street, int]
        with pytest.raises(ValidationError):
            read(shop.Route, [1])

    def test_a_result_that_is_a_union_has_the_classes_of_its_definitions(self):
        result = read(shop.PayResult, {"resultType": "complete", "state": "paid"})
        assert type(result) is shop.Paid
        assert guards.is_pay_result(result)
        assert not [name for name in dir(shop) if name.startswith("PayResultP")]


class TestDefaults:
    def test_an_absent_field_reads_as_its_default_which_is_not_sent(self):
        for params in (
            bank.BookParams.from_wire({"move": MOVE}),
            bank.BookParams(move=bank.Deposit(cents=1)),
        ):
            assert (params.dry_run, params.limit, params.blob) == (True, 50, {})
            assert "dry_run" not in params.model_fields_set
            assert params.to_wire() == {"move": MOVE}

    def test_a_value_that_equals_the_default_is_sent(self):
        wire = {"move": MOVE, "dry_run": True, "blob": {}}
        assert bank.BookParams.from_wire(wire).to_wire() == wire

    def test_a_default_that_is_changed_in_place_is_sent_and_not_shared(self):
        params = bank.BookParams.from_wire({"move": MOVE})
        params.blob["a"] = 1
        assert params.to_wire()["blob"] == {"a": 1}
        assert bank.BookParams.from_wire({"move": MOVE}).blob == {}

    def test_null_is_not_absent(self):
        assert (bank.Policy().keep_days, bank.Policy().to_wire()) == (30, {})
        cleared = bank.Policy(keep_days=None)
        assert cleared.to_wire() == {"keep_days": None}
        assert cleared.model_dump(exclude_none=True) == {"keep_days": None}

    def test_a_default_may_be_a_model_or_come_from_a_definition(self):
        order = shop.Order.from_wire({})
        assert (order.to, order.count) == (shop.City(city="Oslo"), 3)
        assert order.to_wire() == shop.Order().to_wire() == {}
        order.to.city = "Bergen"
        assert order.to_wire() == {"to": {"city": "Bergen"}}

    def test_an_invalid_or_endless_default_is_none(self):
        order = shop.Order.from_wire({})
        assert (order.wrong, order.next) == (None, None)


class TestNumbers:
    def test_a_whole_float_changes_only_where_an_integer_is_declared(self):
        floats = {"ratio": 2.0, "blob": {"a": 1e23, "b": 2.0}, "unknown": [3.0]}
        wire = bank.BookParams.from_wire(
            {"move": MOVE, "limit": 2.0, **floats}
        ).to_wire()
        assert repr(wire) == repr({"move": MOVE, "limit": 2, **floats})

    def test_large_integers_are_exact(self):
        big = importlib.import_module("bindings.big.types")
        ids = [1790000000000000001, 1790000000000000002]
        assert read(big.Ids, [*ids, 1e23]) == [*ids, 10**23]
        for annotation, good, bad in (
            (big.Even, ids[1], ids[0]),
            (big.Int64, 2**63 - 1, 2**63),
            (big.Shard, 9007199254740993, 9007199254740992),
        ):
            assert read(annotation, good) == good
            with pytest.raises(ValidationError):
                read(annotation, bad)

    def test_a_decimal_is_not_rounded_to_a_float(self):
        with pytest.raises(ValidationError):
            shop.Order(tip=Decimal("12345678901234567.89"))

    def test_nan_does_not_turn_into_null(self):
        params = bank.BookParams(move=bank.Deposit(cents=1), ratio=math.nan, x=math.inf)
        wire = params.to_wire()
        assert math.isnan(wire["ratio"]) and wire["x"] == math.inf

    @pytest.mark.parametrize("number", [math.nan, math.inf])
    def test_an_untyped_field_refuses_what_json_cannot_hold(self, number):
        class Own(BaseModel):
            data: object

        for value in (
            core.Error(code=1, message="m", data={"x": number}),
            Own(data=number),
            Own(data=[number]),
        ):
            with pytest.raises(ValueError, match="JSON has no number"):
                to_wire(value)


class TestOnItsOwn:
    @pytest.mark.parametrize(
        "wrong",
        [
            {"last4": "nope"},
            {"last4": "1234\n"},
            {"last4": "١٢٣٤"},
            {"secret": "short"},
            {"share": 1.5},
            {"share": 0.35},
            {"count": 0},
            {"count": 6},
            {"count": True},
            {"tags": ["a", "a"]},
            {"tags": [""]},
        ],
    )
    def test_it_enforces_its_limits(self, wrong):
        with pytest.raises(ValidationError) as caught:
            shop.Card(**wrong)
        assert caught.value.errors()[0]["loc"][0] in wrong

    def test_it_takes_what_the_schema_allows(self):
        text = '{"last4":"0042","secret":"longer1","share":0.3,"count":2.0}'
        assert shop.Card.model_validate_json(text).count == 2

    @pytest.mark.anyio
    async def test_a_tool_publishes_and_enforces_them(self):
        server = MCPServer("shop")

        @server.tool()
        def charge(card: shop.Card) -> shop.Card:
            return card

        async with Client(server) as client:
            [tool] = (await client.list_tools()).tools
            refused = await client.call_tool("charge", {"card": {"last4": "nope"}})
            taken = await client.call_tool("charge", {"card": {"last4": "0042"}})
        assert refused.is_error
        assert taken.structured_content == {"last4": "0042"}
        schema = str(tool.input_schema)
        for rule in (r"'pattern': '^\\d{4}$'", "'maximum': 1", "'uniqueItems': True"):
            assert rule in schema

    @pytest.mark.parametrize("mode", ["validation", "serialization"])
    def test_every_model_exports_a_schema(self, mode):
        for module in (bank, shop):
            for each in vars(module).values():
                if isinstance(each, type(BaseModel)):
                    assert TypeAdapter(each).json_schema(mode=mode)

    def test_a_subclass_keeps_its_fields_where_its_base_is_declared(self):
        street = read(shop.Place, {"city": "a", "streetName": "b"})
        assert shop.Order(to=street).to_wire() == {
            "to": {"city": "a", "streetName": "b"}
        }

    def test_assigning_to_a_key_sets_its_field(self):
        street = shop.Street(city="a")
        street.streetName = "b"
        assert (street.street_name, street.model_extra) == ("b", {})

    def test_an_optional_field_that_is_set_to_none_is_absent(self):
        card = shop.Card(last4="0042")
        card.last4 = None
        assert (card.to_wire(), card.model_dump_json()) == ({}, "{}")


class Policy(BaseModel):
    keep_days: int | None = 30
    owner: str | None
    note: str | None = None


class Report(BaseModel):
    day: date
    policies: dict[str, list[Policy]]
    content: mcp_types.TextContent


class TestOtherModels:
    TEXT = mcp_types.TextContent(text="a", annotations=None)

    def test_a_teams_model_keeps_the_nulls_that_were_set(self):
        assert to_wire(Policy(keep_days=None, owner=None)) == {
            "keep_days": None,
            "owner": None,
        }
        assert to_wire(RootModel[list[Policy]]([Policy(owner="a", note=None)])) == [
            {"keep_days": 30, "owner": "a", "note": None}
        ]

    def test_so_does_one_that_extends_a_class_of_the_sdk(self):
        class Kept(mcp_types.Result):
            keep_days: int | None = 30

        wire = to_wire(Kept(keep_days=None, meta=None))
        assert wire["keepDays"] is None and "_meta" not in wire

    def test_a_subclass_of_the_declared_model_keeps_its_own_fields_private(self):
        class Row(Policy):
            password_hash: str

        row = Row(keep_days=None, owner="a", password_hash="secret")
        sent = encode_as(row, [WireType(bank.Policy | bank.Deposit, None)])
        assert sent == {"keep_days": None, "owner": "a"}

    def test_each_nested_model_follows_its_own_rule(self):
        policies = {"a": [Policy(keep_days=None, owner="b")]}
        report = Report(day=date(2026, 7, 28), policies=policies, content=self.TEXT)
        assert to_wire(report) == {
            "day": "2026-07-28",
            "policies": {"a": [{"keep_days": None, "owner": "b"}]},
            "content": {"type": "text", "text": "a"},
        }

    def test_an_untyped_field_may_hold_them(self):
        data = [self.TEXT, Policy(keep_days=None, owner="b")]
        assert core.Error(code=1, message="m", data=data).to_wire()["data"] == [
            {"type": "text", "text": "a"},
            {"keep_days": None, "owner": "b"},
        ]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
def test_errors_can_be_copied_and_pickled(duplicate):
    declined = duplicate(errors.DeclinedError(shop.Card(last4="0042"), "No"))
    assert type(declined) is errors.DeclinedError
    assert (str(declined), declined.code, declined.data.last4) == ("No", 4001, "0042")
    assert declined.error.data == {"last4": "0042"}
    assert duplicate(errors.ClosedError()).code == 4002
    found = duplicate(ExtensionError("m", "malformed", "bad", path=("a",)))
    assert (str(found), found.reason, found.path) == ("m: bad", "malformed", ("a",))


class TestLargeSchemas:
    def test_a_long_chain_of_models(self):
        chain = importlib.import_module("bindings.chain.types")
        value = {"before": {"before": {}}}
        assert chain.Step249.from_wire(value).to_wire() == value

    def test_a_wide_union(self):
        wide = importlib.import_module("bindings.wide.types")
        assert type(wide.Box.from_wire({"v": {"t": "v3456"}}).v) is wide.V3456
