import { isDeepStrictEqual } from "node:util";
import type { InputRequest, InputResponse } from "#generated/core/types.js";
import {
  CreateMessageResultSchema,
  ElicitResultSchema,
  InputRequestSchema,
  ListRootsResultSchema,
} from "#generated/core/validators.js";
import { assertValid } from "#runtime/envelope.js";
import {
  invalidParams,
  MISSING_CAPABILITY,
  rpcError,
} from "#runtime/server/errors.js";
import {
  findCoreCapability,
  findUndeclaredCapability,
} from "#runtime/server/input-requests.js";
import type { Question } from "./home.js";
import { parse } from "./parse.js";
import { refuseTooDeep, toStorable } from "./storable.js";

/** Asks the client, under a key made from `name`. */
export type Ask = (
  name: string,
  request: InputRequest,
) => Promise<InputResponse>;

type Waiting = {
  question: Question;
  resolve: (response: InputResponse) => void;
  reject: (reason: unknown) => void;
};

/** The questions of one run of a tool. A question that an earlier run also asked gets the stored answer. */
export class Questions {
  readonly #earlier: Question[];
  readonly #signal: AbortSignal;
  readonly #onNew: (question: Question) => void;
  readonly #used = new Set<string>();
  #waiting: Waiting[] = [];

  constructor(
    earlier: Question[],
    signal: AbortSignal,
    onNew: (question: Question) => void,
  ) {
    this.#earlier = earlier;
    this.#signal = signal;
    this.#onNew = onNew;
    signal.addEventListener("abort", () => {
      for (const { reject } of this.#waiting) reject(signal.reason);
    });
  }

  get unanswered() {
    return this.#waiting.map(({ question }) => question);
  }

  readonly ask: Ask = async (name, given) => {
    this.#signal.throwIfAborted();
    const request = toStorable(given) as InputRequest;
    const subject = `input request ${JSON.stringify(name)}`;
    assertValid(InputRequestSchema, request, subject);
    const question = this.#assignKey(name, request);
    this.#used.add(question.key);
    if (question.response) return question.response;
    return new Promise((resolve, reject) => {
      this.#waiting.push({ question, resolve, reject });
      this.#onNew(question);
    });
  };

  /** Whether the tool waits for answers, and `latest` holds them all. */
  areAnsweredBy(latest: Question[]) {
    const isAnswered = ({ question }: Waiting) =>
      latest.some(({ key, response }) => key === question.key && response);
    return this.#waiting.length > 0 && this.#waiting.every(isAnswered);
  }

  /** Gives the tool each answer that it waits for. */
  deliver(latest: Question[]) {
    this.#waiting = this.#waiting.filter(({ question, resolve }) => {
      const response = latest.find(({ key }) => key === question.key)?.response;
      if (response) resolve(response);
      return !response;
    });
  }

  /**
   * A key must identify one request. So a number is appended if this run has
   * used the name already, or if an earlier attempt used it for a different
   * request.
   */
  #assignKey(name: string, request: InputRequest): Question {
    for (let number = 1; ; number++) {
      const key = `${name}${number === 1 ? "" : `-${number}`}`;
      if (this.#used.has(key)) continue;
      const earlier = this.#earlier.find((question) => question.key === key);
      if (!earlier) return { key, request };
      if (isDeepStrictEqual(earlier.request, request)) return earlier;
    }
  }
}

const ANSWER_SCHEMAS = {
  "elicitation/create": ElicitResultSchema,
  "sampling/createMessage": CreateMessageResultSchema,
  "roots/list": ListRootsResultSchema,
};

/**
 * Returns the open questions that `responses` answers, each with its answer.
 * Other keys are ignored, and an answer of the wrong kind is refused.
 */
export function matchAnswers(
  open: Question[],
  responses: Record<string, unknown>,
) {
  refuseTooDeep(responses);
  const answers = open
    .filter(({ key }) => Object.hasOwn(responses, key))
    .map(async ({ key, request }): Promise<Question> => {
      const response = await parse<InputResponse>(
        ANSWER_SCHEMAS[request.method],
        responses[key],
        (issues) =>
          invalidParams(
            `The answer to ${JSON.stringify(key)} is no result of ${request.method}: ${issues}`,
          ),
      );
      return { key, request, response };
    });
  return Promise.all(answers);
}

/** The capability that a question needs, unless the client has declared it. */
export function findMissingCapability(request: InputRequest, declared: object) {
  const needed = findCoreCapability(request.method, { ...request.params });
  return needed && findUndeclaredCapability(declared, needed);
}

/** A server must not send a kind of input request that the client has not declared. */
export function requireCapability(request: InputRequest, declared: object) {
  const requiredCapabilities = findMissingCapability(request, declared);
  if (!requiredCapabilities) return;
  const message = `The tool needs ${request.method}, which the client has not declared.`;
  throw rpcError(MISSING_CAPABILITY, message, { requiredCapabilities });
}
