import type { Fields } from "@keelson/core";
import { errorAt } from "../reader/errors";
import { resetBudget } from "./budget";
import { TemplateError, fail, located } from "./errors";
import { fromHost } from "./host";
import { renderPage, type Library } from "./render";
import { Scope } from "./scope";
import { parse } from "./syntax/statements";
import type { Template } from "./syntax/tree";

/** Finds a file that a template names. The result has no text if the file doesn't exist. */
export type Loader = (name: string) => { file: string; text: string | undefined };

function libraryOf(load: Loader): Library {
  const parsed = new Map<string, { file: string; template: Template | undefined }>();
  return {
    modules: new Map(),
    find(names, { optional = false, keepLineEnd = false }) {
      const missing: string[] = [];
      for (const name of names) {
        const key = `${keepLineEnd} ${name}`;
        let entry = parsed.get(key);
        if (!entry) {
          const { file, text } = load(name);
          // Jinja drops a file's last line end. Salt puts that of the whole result back.
          const template = text === undefined ? undefined : parse(keepLineEnd ? text : text.replace(/\n$/, ""), file);
          parsed.set(key, (entry = { file, template }));
        }
        if (entry.template) return entry.template;
        missing.push(entry.file);
      }
      if (optional) return undefined;
      return fail(
        `there is no file ${missing.join(" or ")}. Names are relative to the template that the program names.`,
      );
    },
  };
}

/** Renders a template as Jinja does, with Python's rules for values, or throws an error with file and line. */
export function renderJinja(text: string, file: string, variables: Fields, load: Loader): string {
  resetBudget();
  try {
    const context = new Scope();
    for (const [name, value] of Object.entries(variables))
      if (value !== undefined) context.assign(name, fromHost(value));
    return renderPage(parse(text, file), context, libraryOf(load)).output.text;
  } catch (error) {
    const known = located(error, file, undefined);
    throw known instanceof TemplateError ? errorAt(known.file ?? file, known.line, known.message) : error;
  }
}
