// The formatters of other languages are WebAssembly, and V8 would spend longer on optimising them than a usual run lasts.

let ownsProcess = false;

/** V8's flags hold for the whole process, so the command line calls this and the library does not. */
export function allowTuningV8(): void {
  ownsProcess = true;
}

/** This is not done at the start, since a changed flag makes Node compile its own modules afresh. */
export async function prepareForWebAssembly(): Promise<void> {
  if (!ownsProcess) return;
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--wasm-tiering-budget=2000000000");
}
