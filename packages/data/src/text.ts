const BYTE_ORDER_MARKS: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };

/**
 * The text of a file, without its byte order mark. A file is UTF-8 unless its mark says UTF-16, as PowerShell's does.
 * Invalid bytes become U+FFFD or, with `fatal`, a TypeError.
 */
export function decodeText(bytes: Uint8Array, { fatal = false } = {}): string {
  return new TextDecoder(BYTE_ORDER_MARKS[bytes.subarray(0, 2).join()], { fatal }).decode(bytes);
}

/** A count with its noun: `1 pod`, `2 pods`. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** Whether a pattern matches the whole text. `*` is any text. With `anyCharacter`, `?` is any one character. */
export function matchesWildcard(pattern: string, text: string, { anyCharacter = false } = {}): boolean {
  if (!anyCharacter && !pattern.includes("*")) return pattern === text;
  const expression = pattern.replace(/\*+|\W/g, (sign) =>
    sign[0] === "*" ? ".*" : sign === "?" && anyCharacter ? "." : `\\${sign}`,
  );
  return new RegExp(`^${expression}$`, "s").test(text);
}
