/** Examples for `--help`, each under a comment. Side by side, yargs would wrap a command so that it cannot be copied. */
export function examples(
  rows: [command: string, comment: string][],
): [string][] {
  return rows.flatMap(([command, comment]): [string][] => [
    [`# ${comment}`],
    [`$0 ${command}`],
  ]);
}
