import { describe, expect, it } from "vitest";
import {
  isGetNoteResult,
  isPendingNoteResult,
  matchGetResult,
} from "../../generated/notes/guards.js";

describe("generated guards", () => {
  it.each([
    [{ resultType: "complete", noteId: "a" }, true, false],
    [{ resultType: "com.example/notes.pending", note: null }, false, true],
    [{ noteId: "a" }, true, false],
    [{ resultType: "task" }, false, false],
    [null, false, false],
  ])("decide %j by its resultType alone", (result, complete, pending) => {
    expect([isGetNoteResult(result), isPendingNoteResult(result)]).toEqual([
      complete,
      pending,
    ]);
  });

  const cases = {
    complete: () => "done",
    "com.example/notes.pending": ({ noteId }) => noteId,
  };

  it("match the case of a result's kind", () => {
    expect(
      matchGetResult(
        { resultType: "com.example/notes.pending", noteId: "a" },
        cases,
      ),
    ).toBe("a");
    expect(matchGetResult({}, cases)).toBe("done");
  });

  it("throw on a kind that has no case, even one that every object inherits", () => {
    expect(() => matchGetResult({ resultType: "toString" }, cases)).toThrow(
      'result kind "toString"',
    );
  });
});
