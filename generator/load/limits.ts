export const MIB = 1024 * 1024;

/** These are far above real use, and low enough that a file is refused quickly and within the memory at hand. */
export const LIMITS = {
  fileBytes: 32 * MIB,
  depth: 256,
  values: 1_000_000,
  /** The YAML parser takes many times the JSON parser's time and memory. */
  yamlTokens: 500_000,
  /** The total length of the text that a file's aliases expand to. */
  aliasCharacters: MIB,
  downloadSeconds: 30,
  zodSeconds: 60,
};

export function checkSize(bytes: number): void {
  if (bytes <= LIMITS.fileBytes) return;
  const limit = `${LIMITS.fileBytes / MIB} MiB`;
  throw new Error(`it is larger than ${limit}, which is the limit`);
}
