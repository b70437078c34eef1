import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import {
  Graph,
  UNKNOWN,
  containsUnknown,
  getDeclaration,
  evaluate,
  offlineExpansion,
  replaceSecrets,
  shortType,
  type Expansion,
  type Scope,
} from "@keelson/core";
import { scratchDirectory } from "./scratch";

/** Writes files into a new folder, and gives the folder. */
export function folderOf(files: Record<string, string | Buffer>): string {
  const folder = scratchDirectory();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export const configMap = (name: string, rest = "") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}`;

/** Runs a program and expands its sources, as the engine does before it plans. What was not declared is unknown. */
export async function expand<T>(program: () => T, facts: Partial<Expansion> = {}) {
  const graph = new Graph({ stack: "test", project: "test", dryRun: true, config: () => undefined });
  const warnings: string[] = [];
  const reads: string[] = [];
  graph.listen(({ message }) => warnings.push(message));
  const scope: Scope = {
    expanded: async () => true,
    read({ name, props }, field) {
      reads.push(`${name} ${field}`);
      return evaluate(props[field] ?? UNKNOWN, scope);
    },
  };
  const result = graph.enter(program);
  graph.sealed = true;
  for (const declaration of graph.declarations) {
    if (declaration.body.role !== "deferred") continue;
    declaration.expanding = true;
    await declaration.body.expand({
      ...offlineExpansion(scope, (message) => warnings.push(message)),
      async resolve(input, what) {
        const resolved = await evaluate(input, scope);
        if (containsUnknown(resolved.value)) throw new Error(`${what} is unknown`);
        return resolved as any;
      },
      namespace: "ambient",
      storedRelease: async () => ({ rendering: undefined, lastRevision: 0, installed: facts.installed ?? false }),
      ...facts,
    });
  }
  const children = await Promise.all(
    graph.declarations
      .filter(({ parent }) => parent)
      .map(async ({ name, type, body, options, props, location }) => {
        const { value, secrets } = await evaluate(props, scope);
        return {
          name,
          type: shortType(type),
          body: body as any,
          options,
          location: location(),
          props: value as any,
          shown: replaceSecrets(value, secrets, () => "[secret]") as any,
          after: [options.dependsOn ?? []].flat().map((resource) => getDeclaration(resource)?.name),
        };
      }),
  );
  const valueOf = async (input: unknown): Promise<any> => (await evaluate(input, scope)).value;
  return { result, graph, children, warnings, reads, valueOf, objects: children.map(({ props }) => props) };
}
