import { plural } from "@keelson/core";

/** A code block that no text inside can close, cut to a length. */
export function fenced(lines: readonly string[], language: string, budget = 5_000): string {
  let length = 0;
  const cut = (line: string): string => (line.length < budget / 2 ? line : `${line.slice(0, budget / 2)}…`);
  const kept = lines.map(cut).filter((line) => (length += line.length + 1) <= budget);
  const text = [
    ...kept,
    ...(kept.length < lines.length ? [`… and ${plural(lines.length - kept.length, "more line")}`] : []),
  ].join("\n");
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}${language}\n${text}\n${fence}`;
}

const code = (text: string): string => `\`${text.replace(/[`\r\n]/g, " ")}\``;

export const heading = (name: string, stack: string, context?: string): string =>
  `### Keelson preview: ${code(name ? `${name}/${stack}` : stack)}${context ? ` on ${code(context)}` : ""}`;

export const NO_PLAN = "**The preview failed, so there is no plan.**";

/** The pull-request comment of a preview that failed before it got to the engine. */
export function failureComment(name: string, stack: string, message: string): string {
  return [heading(name, stack), NO_PLAN, "❌ **1 error**", fenced(message.split("\n"), "text")].join("\n\n");
}

/** The web page of a preview that failed before it got to the engine. */
export function failurePage(message: string): string {
  const text = message.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
  const title = "The preview failed, so there is no plan";
  return `<!doctype html><html lang="en"><meta charset="utf-8"><title>${title}</title><h1>${title}</h1><pre>${text}</pre></html>`;
}
