import type { KubeObject } from "@keelson/cluster";
import { type Path, type SecretPath, type SourceLocation, UNKNOWN, isGroup, isUnknown, opened } from "@keelson/core";
import { pathsWhere } from "../objects/edits";
import { evaluateOutputs } from "../plan/outputs";
import type { Reader } from "../resolve/inputs";
import { manifestOf, secretPathsOf } from "../resolve/manifest";
import type { Node, State, Strength } from "../resolve/node";
import { resolveProgram } from "../resolve/resolver";
import type { World } from "../resolve/world";
import { roleOf } from "../roles";
import { Report } from "../run/report";
import type { StackSettings } from "../settings";
import { type Finished, listenTo } from "./command";

/** A resource of a program that was resolved without a cluster. */
export interface RenderedResource {
  urn: string;
  /** `Deployment shop/web`. */
  title: string;
  role: Node["body"]["role"];
  /** The URN of its parent. */
  parent: string | undefined;
  needs: { resource: RenderedResource; strength: Strength }[];
  location: SourceLocation | undefined;
  /** With the line of a field, where that is known. */
  describe(path?: Path): string;
  /** For an object or a patch. What only a cluster can tell is `UNKNOWN`. */
  manifest?: KubeObject;
  secrets: readonly SecretPath[];
  unknown: Path[];
}

export interface Rendering {
  /** In apply order. */
  resources: RenderedResource[];
  outputs: State;
  warnings: string[];
  errors: string[];
}

export interface RenderSettings extends Pick<StackSettings, "name" | "stack" | "namespace" | "onEvent"> {
  kubeVersion?: string | undefined;
  showSecrets?: boolean | undefined;
}

/** Resolves a program with no cluster: for `render`, `check`, `graph` and unit tests. It never throws. */
export async function render(settings: RenderSettings, load: () => Promise<Finished>): Promise<Rendering> {
  const { name, stack = "default", namespace = "default", kubeVersion } = settings;
  const report = new Report(settings.onEvent, settings.showSecrets ?? false);
  const world: World = { name, stack, namespace, kubeVersion, report };
  const resources = new Map<Node, RenderedResource>();
  let outputs: State | undefined;
  try {
    const finished = await load();
    listenTo(finished.graph, report);
    await finished.graph.enter(async () => {
      const program = await resolveProgram(finished.graph, finished.outputs, world);
      for (const node of program.nodes) {
        try {
          if (node.error) throw node.error;
          resources.set(
            node,
            resourceOf(node, resources, node.declaration?.parent && program.nodeOf(node.declaration.parent).urn),
          );
        } catch (error) {
          report.fail(error, node);
        }
      }
      const reader: Reader = {
        nodeOf: (declaration) => program.nodeOf(declaration),
        stateOf: async (node) =>
          (node.error ? undefined : await roleOf(node).foresee?.(node, world)) ?? {
            value: opened({ status: UNKNOWN }),
            secrets: [],
          },
      };
      outputs = await evaluateOutputs(program, reader, report);
    });
  } catch (error) {
    report.fail(error);
  }
  return {
    resources: [...resources.values()],
    outputs: outputs ?? { value: {}, secrets: [] },
    warnings: report.warnings,
    errors: report.errors,
  };
}

function resourceOf(
  node: Node,
  earlier: ReadonlyMap<Node, RenderedResource>,
  parent: string | undefined,
): RenderedResource {
  const { role } = node.body;
  const manifest = role === "object" || role === "patch" ? manifestOf(node, node.inputs.value) : undefined;
  return {
    urn: node.urn,
    title: node.name,
    role,
    parent,
    needs: isGroup(node.body)
      ? []
      : [...node.needs].flatMap(([need, strength]) =>
          earlier.has(need) ? [{ resource: earlier.get(need)!, strength }] : [],
        ),
    get location() {
      return node.location;
    },
    describe: (path) => node.describe(path),
    ...(manifest && { manifest }),
    secrets: manifest ? secretPathsOf(node, node.inputs) : [],
    unknown: manifest ? pathsWhere(manifest, isUnknown) : [],
  };
}
