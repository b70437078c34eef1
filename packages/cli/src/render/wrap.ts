import { stripVTControlCharacters } from "node:util";

const lengthOf = (text: string): number => stripVTControlCharacters(text).length;

function wrapLine(line: string, width: number): string[] {
  if (lengthOf(line) <= width) return [line];
  const margin = `${/^ */.exec(line)![0]}  `;
  const [first = "", ...words] = line.match(/ *[^ ]+/g) ?? [];
  const rows = [first];
  for (const word of words) {
    const moved = margin + word.trimStart();
    // A word that no row can hold, such as a URL, stays whole and in place, so that it can be copied.
    if (lengthOf(rows.at(-1) + word) <= width || lengthOf(moved) > width) rows[rows.length - 1] += word;
    else rows.push(moved);
  }
  return rows;
}

/** Breaks lines between words to fit a terminal, and indents what follows. Logs and pipes keep whole lines. */
export function wrapFor({ isTTY, columns }: Pick<NodeJS.WriteStream, "isTTY" | "columns">, text: string): string {
  if (!isTTY || !columns) return text;
  return text
    .split("\n")
    .flatMap((line) => wrapLine(line, columns))
    .join("\n");
}
