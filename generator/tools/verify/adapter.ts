import { refuse } from "../../diagnostics/report.js";
import { parseObject, toJsonKey, type JsonValue } from "../../model/json.js";
import type { Definition } from "../../model/model.js";
import { excerpt } from "../../text/display.js";
import { startProgram } from "../program.js";

/** What an SDK made of a value. With `accepted`, the value as it encoded it again. */
export type Answer = "unknown" | "rejected" | { accepted: JsonValue };

/** Asks the SDK. The same question is sent only once. */
export type Ask = (definition: Definition, value: JsonValue) => Promise<Answer>;

type Options = {
  cwd: string;
  timeoutMs: number;
  signal: AbortSignal | undefined;
  /** Whether each case names its module, since two may use one name. */
  namesModule: boolean;
};

type Waiting = {
  resolve: (answer: Answer) => void;
  reject: (error: unknown) => void;
};

const FORM =
  'Answer each line with one of { "valid": false }, { "valid": true, "value": … } and { "unknown": true }, and log to stderr.';

/**
 * Runs `work` with the adapter, and ends the adapter afterwards. An adapter that misbehaves
 * gives an `InputError`.
 */
export async function runWithAdapter<T>(
  command: string[],
  { cwd, timeoutMs, signal, namesModule }: Options,
  work: (ask: Ask) => Promise<T>,
): Promise<T> {
  let waiting: Waiting | undefined;
  let failure: Error | undefined;
  let asked = "";
  const fail = (message: string, fix?: string) => {
    failure ??= refuse(`The adapter ${message}`, fix);
    waiting?.reject(failure);
  };
  let surplus: string | undefined;
  const adapter = await startProgram(command, cwd, (line) => {
    if (line.trim() === "") return;
    const answer = parseAnswer(line);
    if (!answer) {
      fail(`printed a line that is not an answer: ${excerpt(line)}`, FORM);
    } else if (!waiting) {
      surplus ??= line;
      fail(`gave more answers than it got cases: ${excerpt(line)}`, FORM);
    }
    if (answer) waiting?.resolve(answer);
    waiting = undefined;
  });
  void adapter.ended.then((how) =>
    fail(how, `The last case that it got was ${excerpt(asked)}`),
  );
  const onAbort = () => waiting?.reject(signal?.reason);
  signal?.addEventListener("abort", onAbort);

  const answers = new Map<string, Answer>();
  const ask: Ask = async ({ id, name, module }, value) => {
    const key = `${id} ${toJsonKey(value)}`;
    const known = answers.get(key);
    if (known) return known;
    signal?.throwIfAborted();
    if (failure) throw failure;
    asked = JSON.stringify({
      definition: name,
      value,
      ...(namesModule && { module }),
    });
    const timer = setTimeout(() => {
      fail(
        `gave no answer within ${timeoutMs / 1000} s to ${excerpt(asked)}`,
        "Flush stdout after each line. If it is only slow to start, raise --timeout.",
      );
    }, timeoutMs);
    const answer = await new Promise<Answer>((resolve, reject) => {
      waiting = { resolve, reject };
      adapter.write(asked);
    }).finally(() => clearTimeout(timer));
    answers.set(key, answer);
    return answer;
  };

  const result = await work(ask).finally(() => {
    signal?.removeEventListener("abort", onAbort);
    return adapter.close();
  });
  // One answer too many would have put every later one against the wrong case.
  if (surplus !== undefined && failure) throw failure;
  return result;
}

function parseAnswer(line: string): Answer | undefined {
  const { unknown, valid, value } = parseObject(line) ?? {};
  if (unknown === true) return "unknown";
  if (valid === false) return "rejected";
  return valid === true && value !== undefined
    ? { accepted: value }
    : undefined;
}
