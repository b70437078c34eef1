import type { ComponentChildren, VNode } from "preact";

/** A heading that says how many things follow it. */
export function Section({
  title,
  count,
  children,
}: {
  title: string;
  count: number;
  children: ComponentChildren;
}): VNode {
  return (
    <section>
      <h2>
        {title} <span class="count">{count}</span>
      </h2>
      {children}
    </section>
  );
}

/** A table whose children are its rows. In a narrow window each row is a block, and a cell's `data-label` stands before it. */
export function Table({ columns, children }: { columns: readonly string[]; children: ComponentChildren }): VNode {
  return (
    <table class="card list">
      <thead>
        <tr>
          {columns.map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
