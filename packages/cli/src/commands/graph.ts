import type { Flags } from "@keelson/runner";
import type { Context } from "../context";
import { GRAPH_FORMATS, worthDrawing } from "../render/graph";
import { conclude, pendingField, renderProgram } from "./offline";

export async function graph(
  context: Context,
  operands: string[],
  flags: Flags & { format: keyof typeof GRAPH_FORMATS },
): Promise<void> {
  const { format, json } = flags;
  const { resources: all, warnings, errors, pending } = await renderProgram(context, "graph", operands, flags);
  const resources = worthDrawing(all);
  const ok = conclude(context, { warnings, errors });
  const listed = resources.map(({ urn, title, needs }) => ({
    urn,
    title,
    needs: needs.map(({ resource, strength }) => ({ urn: resource.urn, until: strength })),
  }));
  if (json)
    context.terminal.out(
      JSON.stringify({ ok, resources: listed, warnings, errors, ...pendingField({ pending }) }, undefined, 2),
    );
  else if (ok) context.terminal.out(GRAPH_FORMATS[format](resources).join("\n"));
}
