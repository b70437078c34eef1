import { types } from "node:util";

const PREFIX = "the template can't be rendered: ";

/** What is wrong with a template. The message never quotes a value, since any value may derive from a secret. */
export class TemplateError extends Error {
  file: string | undefined;

  constructor(
    message: string,
    public line?: number,
  ) {
    super(message);
  }
}

export function fail(cause: string, line?: number): never {
  throw new TemplateError(PREFIX + cause, line);
}

/** Throws for a feature of Jinja that Keelson can't reproduce exactly. */
export function refuse(
  what: string,
  remedy = "Compute the value in the program, and pass it in templateContext.",
): never {
  return fail(`${what} is not supported. ${remedy}`);
}

/** Gives an error the place where it happened, unless it has one from further in. */
export function located(thrown: unknown, file: string | undefined, line: number | undefined): unknown {
  // The stack, or the length of a string, has run out before a limit of our own.
  const exhausted = types.isNativeError(thrown) && thrown.name === "RangeError";
  const error = exhausted
    ? new TemplateError(`${PREFIX}it is too large or too deep. Look for what contains itself.`)
    : thrown;
  if (error instanceof TemplateError) {
    error.file ??= file;
    error.line ??= line;
  }
  return error;
}
