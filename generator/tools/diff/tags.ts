import { append } from "../../model/collections.js";
import { extendPointer, toJsonKey } from "../../model/json.js";
import { findInnerForms, type Form } from "./forms.js";

/** The values, as JSON, that a form allows at each pointer where it lists them. */
type Listed = Map<string, string[]>;

function listTags({ tags, constantKey }: Form, pointer = ""): Listed {
  const listed: Listed = new Map(
    [...tags].map(([tag, values]) => [
      extendPointer(pointer, tag),
      values.map(toJsonKey).sort(),
    ]),
  );
  return constantKey === undefined
    ? listed
    : listed.set(pointer, [constantKey]);
}

/** A form's constant and tags, and those of its required fields. */
export function listNestedTags(form: Form): Listed {
  const nested = [...form.fields].flatMap(([name, { required }]) => {
    const [only, other] = required ? findInnerForms(form, name) : [];
    return only && !other ? [...listTags(only, extendPointer("", name))] : [];
  });
  return new Map([...nested, ...listTags(form)]);
}

/**
 * Gives a function that narrows a list to the forms that may share a value with
 * another form. It looks at one tag, the one with the most values, so that the
 * members of a large union are not each compared with all the others.
 */
export function indexByTags(
  forms: Form[],
  list: (form: Form) => Listed = listTags,
): (form: Form) => Form[] {
  if (forms.length < 2) return () => forms;
  const indexes = new Map<string, Map<string, Form[]>>();
  for (const form of forms) {
    for (const [pointer, values] of list(form)) {
      const byValue = indexes.get(pointer) ?? new Map<string, Form[]>();
      indexes.set(pointer, byValue);
      for (const value of values) append(byValue, value, form);
    }
  }
  const [best] = [...indexes].sort(
    ([, one], [, other]) => other.size - one.size,
  );
  if (!best) return () => forms;
  const [pointer, byValue] = best;
  const untagged = forms.filter((form) => !list(form).has(pointer));
  return (form) => {
    const tagged = list(form)
      .get(pointer)
      ?.flatMap((value) => byValue.get(value) ?? []);
    return tagged ? [...new Set(tagged), ...untagged] : forms;
  };
}
