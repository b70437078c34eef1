import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { ActionOfType } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { readRendered, renderFile } from "../../roles/file";
import type { ApplyContext, Outcome } from "./context";

export async function executeFile({ node, path }: ActionOfType<"write-file">, work: ApplyContext): Promise<Outcome> {
  const inputs = await work.inputs();
  const { text, state } = renderFile(node, inputs);
  if (text === undefined)
    throw new DiagnosticError("left-out", "One of its values comes from a resource that this run leaves out.");
  if (!work.session.rehearsal && text !== (await readRendered(path))) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { mode: state.secrets.length > 0 ? 0o600 : 0o666 });
  }
  return { state, entry: { declared: work.digest(text) }, record: inputs };
}
