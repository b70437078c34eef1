import type { Colors } from "../terminal";

/** Lines after the first are indented, so that a message stands apart from the next. */
const hanging = (text: string): string => text.replace(/\n(?! )/g, "\n  ");

export function errorLine(message: string, colors: Colors): string {
  return `${colors.red(colors.bold("error:"))} ${hanging(message)}`;
}

export function warningLine(message: string, colors: Colors): string {
  return `${colors.yellow("warning:")} ${hanging(message)}`;
}

export const podLogLine = ({ source, text }: { source: string; text: string }, colors: Colors): string =>
  `${colors.cyan(`${source} |`)} ${text}`;

/** Formats a duration as `8s` or `2m 05s`. */
export function elapsed(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return milliseconds < 10_000 ? `${(milliseconds / 1000).toFixed(1)}s` : `${seconds}s`;
  return `${Math.floor(seconds / 60)}m ${String(seconds % 60).padStart(2, "0")}s`;
}

/** Rows with their columns lined up. */
export function table(rows: readonly string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join("   ")
        .trimEnd(),
    )
    .join("\n");
}
