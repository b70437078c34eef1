import { KeelsonError, errorMessage } from "../errors";
import { computedTokens } from "./computed";
import { maskFragments } from "./fragments";
import { SECRET_MARK, secretEncodings, secretTexts } from "./spellings";

const SECRET_INPUT = Symbol.for("keelson.error.secret-input");

export const NOT_JSON = "jsonParse was given text that is not JSON.";

/** Notes on an error that the callback which threw it had been given a secret. The error itself stays as it is, for `recover`. */
export function thrownOnSecret(thrown: unknown, input: unknown): unknown {
  const error = thrown instanceof Object && Object.isExtensible(thrown) ? thrown : new Error(errorMessage(thrown));
  const value = secretTexts([input, Reflect.get(error, SECRET_INPUT)]);
  return Object.defineProperty(error, SECRET_INPUT, { value, configurable: true });
}

/**
 * An error's message without what it quotes of a callback's secret input, or may have computed from it. A parser may quote as little as one
 * character, so only a plain `Error`, which the program has worded itself, keeps its message at all.
 */
export function maskedErrorMessage(error: unknown): string {
  const input = (error as { [SECRET_INPUT]?: string[] } | undefined)?.[SECRET_INPUT];
  if (!input) return errorMessage(error);
  const { name = "Error" } = error as Partial<Error>;
  if (errorMessage(error) === NOT_JSON) return NOT_JSON;
  if (name === "Error" || KeelsonError.isInstance(error)) {
    const quoted = maskFragments(errorMessage(error), input.flatMap(secretEncodings), 4);
    return computedTokens(quoted, []).reduce((text, token) => text.replaceAll(token, SECRET_MARK), quoted);
  }
  return `A callback threw a ${name} on a secret. Its message may quote that secret: --show-secrets shows it.`;
}
