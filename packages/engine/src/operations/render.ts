import type { KubeObject } from "@keelson/cluster";
import {
  type Graph,
  type Path,
  type Policies,
  type Redactor,
  type SecretPath,
  type SourceLocation,
  getDeclaration,
  isUnknown,
} from "@keelson/core";
import type { LoadedProgram } from "@keelson/program";
import { regeneratedIn } from "../features/chart-values";
import { PolicyChecks } from "../features/policies/checks";
import { pathsWhere } from "../manifests/edits";
import { buildManifest } from "../manifests/manifest";
import { objectSecretPaths, unknownProperties } from "../manifests/properties";
import type { Diagnostic } from "../model/diagnostics";
import { parseDurationMs } from "../model/durations";
import { DiagnosticErrors, type OptionNamer, Skipped, option } from "../model/errors";
import type { PendingEvent } from "../model/events";
import type { Footprint, Upstream } from "../model/footprint";
import {
  NO_PROPERTIES,
  type Node,
  type NodeId,
  type NodeOptions,
  NotYet,
  type Properties,
  type ResolvedNode,
  type Strength,
  isCreatedOnlyIfAbsent,
  isGroupNode,
  isObjectNode,
  mayRepeat,
} from "../model/nodes";
import { Owner } from "../model/owner";
import { type Postponed, pendingResources } from "../model/plan";
import type { RunOptions, StackSettings } from "../model/settings";
import { listPostponed } from "../pipeline/plan/pending";
import type { ResolveContext } from "../pipeline/resolve/draft";
import type { Program, Reader, WaitingCallback } from "../pipeline/resolve/program";
import { Resolver } from "../pipeline/resolve/resolver";
import { roles } from "../roles";
import { type RenderedHooks, isIdlePhase, renderHooks } from "../roles/hooks/render";
import { offlineIdentity } from "../roles/provider/connect";
import { Report } from "../session/report";
import { UpstreamPlans } from "../session/upstream";
import { listenTo } from "./command";
import { extensions } from "./extensions";

/** A resource of a program that was resolved without a cluster. */
export interface RenderedResource {
  urn: string;
  /** `Deployment shop/web`. */
  title: string;
  role: Node["body"]["role"];
  /** Whether the resource is a phase of hooks that holds no hook. */
  idle?: boolean;
  /** The URN of the resource's parent. */
  parent: string | undefined;
  /** The logical name of the resource's provider. */
  provider: string | undefined;
  /** Whether the object is in `default` only because nothing named a namespace. */
  namespaceDefaulted: boolean;
  needs: { resource: RenderedResource; strength: Strength }[];
  location: SourceLocation | undefined;
  /** With the line of a field, where that is known. */
  describe(path?: Path): string;
  /** The manifest of an object or a patch. What only a cluster can tell is `UNKNOWN`. */
  manifest?: KubeObject;
  secrets: readonly SecretPath[];
  unknown: Path[];
  /** The values that a chart has made at random, and that another rendering would give otherwise. */
  random: Path[];
  policy: NodeOptions;
  /** Whether an object that exists already is to be left as it is. */
  onlyIfAbsent: boolean;
  /** Whether a list may have one key twice, where Kubernetes allows that. */
  mayRepeat: boolean;
  /** The hooks of a phase, or of an action at deletion. */
  hooks?: RenderedHooks | undefined;
}

export interface Rendering {
  /** The program's resources, in apply order. */
  resources: RenderedResource[];
  outputs: Properties;
  /** What needs a value that only a cluster can give. */
  pending: (PendingEvent & Pick<Postponed, "kind">)[];
  /** The warnings and errors as data, by their text. */
  details: ReadonlyMap<string, Diagnostic>;
  warnings: string[];
  errors: string[];
  /** What the program means for others, if `among` was given. */
  footprint?: Footprint | undefined;
}

export interface RenderSettings extends Pick<StackSettings, "name" | "stack" | "namespace" | "onEvent"> {
  kubeVersion?: string | undefined;
  showSecrets?: boolean | undefined;
  redactor?: Redactor | undefined;
  nameOption?: OptionNamer | undefined;
  policies?: Policies | undefined;
  /** How long to wait for one of the program's promises. */
  timeout?: RunOptions["timeout"];
  /** For one of several programs: what the others declare, and where this one would be deployed. */
  among?: (Pick<StackSettings, "context" | "stateNamespace"> & { upstream: Upstream }) | undefined;
}

/** Resolves a program with no cluster: for `render`, `check`, `graph` and unit tests. It never throws. */
export async function render(
  settings: RenderSettings,
  load: (redactor: Redactor) => Promise<LoadedProgram>,
): Promise<Rendering> {
  const { name, stack = "default", namespace = "default", kubeVersion, policies, among } = settings;
  const report = new Report(settings);
  const upstream = among && new UpstreamPlans(among.upstream);
  const context: ResolveContext = { name, stack, namespace, kubeVersion, report, policies, upstream };
  let footprint: Footprint | undefined;
  let resources: RenderedResource[] = [];
  let pending: Rendering["pending"] = [];
  let outputs: Properties | undefined;
  try {
    const loaded = await load(report.redactor);
    if (settings.timeout) loaded.graph.promiseTimeout = parseDurationMs(settings.timeout, option("timeout"));
    listenTo(loaded.graph, report);
    await loaded.graph.enter(async () => {
      const resolver = new Resolver(loaded.graph, loaded.outputs, context, extensions);
      let program: Program;
      let callbacks: WaitingCallback[];
      do {
        program = await resolver.resolve();
        callbacks = await program.code.runCallbacks(offlineReader(program, context));
      } while (program.code.hasGrown());
      resources = renderResources(program, report, loaded.graph, settings.namespace !== undefined);
      const checks = policies && new PolicyChecks(policies, program, report, roles);
      for (const issue of (await checks?.check(({ inputs }) => inputs, { isWhole: true, isFinal: true })) ?? [])
        report.add(issue);
      const nodes = new Map(
        program.nodes.flatMap((node) => (node.status === "pending" ? [[node.id, node.waitsFor] as const] : [])),
      );
      const postponed = listPostponed({ nodes, callbacks, held: new Map() }, program);
      pending = report
        .showPending(pendingResources(postponed))
        .map((one, index) => ({ ...one, kind: postponed[index]?.kind ?? "node" }));
      outputs = await program.code.outputs(offlineReader(program, context));
      if (!among) return;
      const owner = new Owner(among.stateNamespace ?? "default", name, stack);
      footprint = (await import("./footprint")).offlineFootprint(
        program,
        loaded.graph,
        owner,
        offlineIdentity(among.context),
        outputs,
      );
    });
  } catch (error) {
    report.fail(error);
  }
  const { warnings, errors, details } = report;
  return { resources, outputs: outputs ?? NO_PROPERTIES, pending, warnings, errors, details, footprint };
}

export function describePending({ title, note, waitsFor }: PendingEvent): string {
  if (waitsFor.length === 0) return `${title} is pending: it needs a secret that this user lacks.`;
  return `${title} is pending: it needs a value that only the cluster can give, and is known ${note}.`;
}

function offlineReader(program: Program, context: ResolveContext): Reader {
  return async (id) => {
    const node = program.node(id);
    if (node?.status === "resolved")
      return roles(node).declaredProperties?.(node, context, false) ?? unknownProperties();
    throw node?.status === "failed" ? new Skipped() : new NotYet([]);
  };
}

/** A node that can't be rendered is reported, and left out. */
function renderResources(program: Program, report: Report, graph: Graph, namespaceChosen: boolean): RenderedResource[] {
  const resources = new Map<NodeId, RenderedResource>();
  const renderNode = (node: ResolvedNode): RenderedResource => {
    const { id, body, inputs } = node;
    const object = roles(node).arguments === "manifest" && isObjectNode(node) ? node : undefined;
    const manifest = object && buildManifest(object, inputs.value);
    return {
      urn: report.shownName(node.urn),
      title: report.shownName(node.title),
      role: body.role,
      idle: isIdlePhase(node),
      parent: program.node(node.parent)?.urn,
      provider: getDeclaration(graph.declarations[id]?.options.provider)?.name,
      namespaceDefaulted: !namespaceChosen && node.namespaceFromRun === true && node.identity?.namespace !== undefined,
      needs: (isGroupNode(node) ? [] : node.needs).flatMap((need) => {
        const resource = resources.get(need.id);
        return resource ? [{ resource, strength: need.until }] : [];
      }),
      get location() {
        return graph.declarations[id]?.location();
      },
      describe: (path) => report.describe(node, path),
      ...(manifest && { manifest }),
      secrets: object ? objectSecretPaths(object, inputs) : [],
      unknown: manifest ? pathsWhere(manifest, isUnknown) : [],
      random: regeneratedIn(node)?.paths ?? [],
      policy: node.options,
      onlyIfAbsent: isCreatedOnlyIfAbsent({ body }),
      mayRepeat: mayRepeat(node),
      hooks: renderHooks(node),
    };
  };
  for (const node of program.nodes) {
    try {
      if (node.status === "failed") throw new DiagnosticErrors(node.issues);
      if (node.status === "resolved") resources.set(node.id, renderNode(node));
    } catch (error) {
      report.fail(error, node);
    }
  }
  return [...resources.values()];
}
