import { cached, createNumbering } from "./cached.js";
import { toJsonKey } from "./json.js";
import { NONE, type Shape } from "./shape.js";

type Structure = {
  /** Two shapes have the same number when they differ only in annotations and conditions. */
  number: number;
  /** About how many characters the shape would take as a type. */
  size: number;
};

/**
 * Creates a function that identifies and measures shapes. It visits a shape only once,
 * however often that is shared.
 */
export function createStructureFinder(): (shape: Shape) => Structure {
  const getNumber = createNumbering();
  const findStructure: (shape: Shape) => Structure = cached((shape: Shape) => {
    const [label, shapes] = unpackShape(shape);
    const inner = shapes.map((each) => findStructure(each.byCondition ?? each));
    const numbers = inner.map(({ number }) => number).join();
    return {
      number: getNumber(`${shape.kind}:${numbers}:${label}`),
      size: inner.reduce((sum, { size }) => sum + size, label.length + 2),
    };
  });
  return findStructure;
}

/** What a shape says by itself, and the shapes inside it. */
function unpackShape(shape: Shape): [label: string, inner: Shape[]] {
  switch (shape.kind) {
    case "any":
      return [shape.tooComplex ? toJsonKey(shape.tooComplex) : "", []];
    case "none":
      return ["", []];
    case "reference":
      return [shape.id, []];
    case "scalar":
      return [shape.type, []];
    case "enum":
      return [shape.exact?.join() ?? toJsonKey(shape.values), []];
    case "array":
      return ["", [shape.items]];
    case "tuple":
      return [String(shape.required), [...shape.items, shape.rest]];
    case "map":
      return ["", [shape.values]];
    case "object": {
      const { fields, patterns, others = NONE } = shape;
      const keys = [
        fields.map(({ name, required }) => (required ? "!" : "?") + name),
        patterns.map(({ pattern }) => pattern),
      ];
      const inner = [...fields, ...patterns].map((entry) => entry.shape);
      return [toJsonKey(keys), [...inner, others]];
    }
    case "union":
    case "intersection":
      return ["", shape.members];
  }
}
