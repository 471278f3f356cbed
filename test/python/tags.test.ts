import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scratch } from "../support/folders.js";
import { describePython, runPython } from "../support/python.js";
import { object, ref } from "../validators/build.js";

const move = (kind) =>
  object(
    { cents: { type: "integer" } },
    { kind: { const: kind, default: kind } },
  );
const moves = [ref("Deposit"), ref("Withdrawal")];

const PROGRAM = `
from bindings.bank.types import Book, Deposit, Withdrawal
from bindings.bank.validators import validate

book = Book(move=Withdrawal(cents=5), tagged=Deposit(cents=1)).to_wire()
assert book == {
    "move": {"kind": "withdrawal", "cents": 5},
    "tagged": {"kind": "deposit", "cents": 1},
}, book
assert validate("Book", book) == []
assert type(Book.from_wire(book).move) is Withdrawal

untagged = {"move": {"cents": 5}}
assert Book.from_wire(untagged).to_wire() == untagged
issues = validate("Book", {**untagged, "tagged": {"cents": 5}})
assert [issue.path for issue in issues] == [("tagged", "kind")], issues
`;

describePython("a tag that pydantic left optional", () => {
  test("is sent by a model, and required only under a discriminator", async () => {
    const $defs = {
      Book: object(
        { move: { anyOf: moves } },
        { tagged: { oneOf: moves, discriminator: { propertyName: "kind" } } },
      ),
      Deposit: move("deposit"),
      Withdrawal: move("withdrawal"),
    };
    const cwd = scratch({ "bank.json": { $defs }, "use.py": PROGRAM });
    await generate({
      cwd,
      inputs: ["bank.json"],
      out: "bindings",
      language: "python",
      format: false,
      cache: false,
    });
    expect(await runPython([join(cwd, "use.py")], { cwd })).toMatchObject({
      status: 0,
      stderr: "",
    });
  });
});
