import { getExactText } from "../../../model/exact-numbers.js";
import { findLengthBeforePatterns } from "../../../model/parts.js";
import { stringLiteral } from "../text.js";
import { when } from "./code.js";
import { failWhen, sizeChecks, type KeywordEmitter } from "./statements.js";

const NUMBER_BOUNDS = [
  ["minimum", "<", "at least"],
  ["exclusiveMinimum", "<=", "greater than"],
  ["maximum", ">", "at most"],
  ["exclusiveMaximum", ">=", "less than"],
] as const;

export const numberChecks: KeywordEmitter = (schema, _name, file) => {
  const lines = NUMBER_BOUNDS.flatMap(([keyword, operator, words]) => {
    const bound = schema[keyword];
    if (bound === undefined) return [];
    return failWhen(
      `value ${operator} ${bound}`,
      `must be ${words} ${getExactText(schema, keyword)}`,
      file,
    );
  });
  const divisor = schema.multipleOf;
  if (divisor === undefined) return lines;
  const test = `!${file.runtime("isMultiple")}(value, ${divisor})`;
  return [
    ...lines,
    ...failWhen(
      test,
      `must be a multiple of ${getExactText(schema, "multipleOf")}`,
      file,
    ),
  ];
};

export const stringChecks: KeywordEmitter = (schema, name, file) => {
  const isOutside = (operator: "<" | ">", bound: number) =>
    `${file.runtime(operator === "<" ? "isShorter" : "isLonger")}(value, ${bound})`;
  const most = findLengthBeforePatterns(schema, file.lookup) ?? Infinity;
  const stopsEarly = most < Infinity;
  const tooLong = `must have at most ${most} character${most === 1 ? "" : "s"}`;
  const lines = [
    ...(stopsEarly
      ? when(isOutside(">", most), [
          `return ${file.call("fail", stringLiteral(tooLong))};`,
        ])
      : []),
    ...sizeChecks(
      [schema.minLength, stopsEarly ? undefined : schema.maxLength],
      ["character", "characters"],
      isOutside,
      file,
    ),
  ];
  if (schema.pattern === undefined) return lines;
  const test = `!${file.pattern(schema.pattern, name)}.test(value)`;
  const message = `must match the pattern ${schema.pattern}`;
  return [...lines, ...failWhen(test, message, file)];
};
