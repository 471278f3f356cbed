/** How a symbol or a member reads inside a longer name, as `note` does in `isNote`. */
export function upperFirst(name: string): string {
  return name.replace(/^./u, (first) => first.toUpperCase());
}
