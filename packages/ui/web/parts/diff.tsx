import type { VNode } from "preact";
import type { ChangeView, DiffRow } from "../../src/api";
import { plural } from "../text";
import { Badge } from "./badges";

/** Marks the part of a changed line that its counterpart lacks. */
function Line({ text, other }: { text: string; other: string | undefined }): VNode {
  if (other === undefined) return <>{text}</>;
  const [own, theirs] = [[...text], [...other]];
  const shorter = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < shorter && own[start] === theirs[start]) start++;
  while (start + end < shorter && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from: number, to?: number): string => own.slice(from, to).join("");
  if (start + end === 0 || start + end === own.length) return <>{text}</>;
  return (
    <>
      {part(0, start)}
      <mark>{part(start, own.length - end)}</mark>
      {part(own.length - end)}
    </>
  );
}

function Row({ row }: { row: DiffRow }): VNode {
  if ("skipped" in row)
    return (
      <tr>
        <td class="skipped" colSpan={2}>{`⋯ ${plural(row.skipped, "more line")}`}</td>
      </tr>
    );
  const cell = (text: string | undefined, other: string | undefined, change: string): VNode =>
    text === undefined ? (
      <td class="none" />
    ) : (
      <td class={row.same ? "same" : change}>
        <Line text={text} other={other} />
      </td>
    );
  return (
    <tr>
      {cell(row.before, row.after, "removed")}
      {cell(row.after, row.before, "added")}
    </tr>
  );
}

/** @param sides what the two columns are called */
export function Diff({ changes, sides }: { changes: readonly ChangeView[]; sides: readonly [string, string] }): VNode {
  return (
    <table class="diff">
      <thead>
        <tr>
          {sides.map((side) => (
            <th key={side} scope="col">
              {side}
            </th>
          ))}
        </tr>
      </thead>
      {changes.map(({ path, note, rows }) => (
        <tbody key={path}>
          <tr>
            <th colSpan={2} scope="rowgroup">
              <code>{path}</code> {note && <Badge tone="info">{note}</Badge>}
            </th>
          </tr>
          {rows.map((row, index) => (
            <Row key={index} row={row} />
          ))}
        </tbody>
      ))}
    </table>
  );
}
