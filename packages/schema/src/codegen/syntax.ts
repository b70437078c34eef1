/** Characters that end a line in source code, drive a terminal, or reorder the text around them. */
const invisible = /[\p{Cc}\p{Zl}\p{Zp}\p{Cs}\p{Bidi_Control}\ufeff]/gu;

/** Whether text can be written as it is in a template literal: it has no such characters but line feeds and tabs. */
export function isPrintable(text: string): boolean {
  return text.replace(/[\n\t]/g, "").search(invisible) < 0;
}

/** Any text as a TypeScript string literal. */
export function quote(text: string): string {
  return JSON.stringify(text).replace(invisible, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Any text as the name of a property. */
export function propertyName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : quote(name);
}

/** Any text as a doc comment that it can't leave and in which it makes no tag, followed by our own tags. */
export function docComment(text: string | undefined, tags: string[] = []): string[] {
  const paragraphs = text?.trim() ? text.trim().split(/\r?\n/) : [];
  const safe = paragraphs.map((line) =>
    line
      .replace(invisible, " ")
      .replace(/(^|[\s{*])@/g, "$1&#64;")
      .trimEnd(),
  );
  const lines = [...safe, ...tags].map((line) => line.replaceAll("*/", "*\\/"));
  if (lines.length <= 1) return lines.map((line) => `/** ${line} */`);
  return ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"];
}

/** `head { … }`, with the lines indented. */
export function block(head: string, lines: string[]): string[] {
  return lines.length === 0 ? [`${head} {}`] : [`${head} {`, ...lines.map((line) => (line ? `  ${line}` : line)), "}"];
}

/** The words of any text as one identifier: `frontend-external` is `FrontendExternal`. It may be empty. */
export function pascalCase(text: string): string {
  return (text.match(/[A-Za-z0-9]+/g) ?? []).map((word) => word[0]!.toUpperCase() + word.slice(1)).join("");
}

/** The wanted name, or the first numbered form of it that is free. It is then taken. */
export function claimName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}${number}`;
  taken.add(name);
  return name;
}
