/* eslint-disable @typescript-eslint/no-explicit-any -- A test reads whatever fields its objects have. */
import { KeelsonError, type OutputInstance, apiGroup, mapFields } from "@keelson/core";
import { type LoadedProgram, runProgram } from "@keelson/program";
import { type Readiness, type ReadinessOptions, judgeWithRules } from "./judged";
import { type PolicyOptions, policiesFor } from "./policy-options";
import { flagName } from "./flags";
import type { PendingResource } from "./model/events";

/** The name, stack, config and policies that `render` runs a program with. */
export interface RenderOptions extends PolicyOptions {
  /** The program's name. @default "project" */
  name?: string;
  /** The environment. @default "default" */
  stack?: string;
  /** What `Config` reads. No file and no environment variable is consulted. */
  config?: Record<string, unknown>;
  /** For objects that name no namespace. @default "default" */
  namespace?: string;
  /** The Kubernetes version that charts are rendered for, such as `1.30`. */
  kubeVersion?: string;
}

/** An object as it would be sent. Secrets are not masked, and what only a cluster can tell reads `[unknown]`. */
export interface RenderedObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; [field: string]: any };
  [field: string]: any;
}

/** The plain object for a resource class. It holds only the declared fields: no server has added defaults. */
export type ObjectOf<R> = {
  [
    K in keyof R as K extends "urn" | "id" | "status" | "stringData"
      ? never
      : R[K] extends OutputInstance<any>
        ? K
        : never
  ]: R[K] extends OutputInstance<infer T> ? T : never;
};

/** A class that stands for one kind, such as `Deployment`. */
export type KindClass<R> = { apiVersion: string; kind: string; prototype: R };

/** What a program declares. */
export interface Rendered {
  /** The objects that the stack would own, in the order in which they would be applied. */
  objects: RenderedObject[];
  /** The fields that its patches would set on other people's objects. */
  patches: RenderedObject[];
  /** What the program returned. */
  outputs: Record<string, any>;
  warnings: string[];
  /** What is missing from `objects`, because it needs a value that only a cluster can give. */
  pending: PendingResource[];
  /**
   * The one object of a kind with this name. It throws, listing what there is, if there is none or several.
   * @param id `name` or `namespace/name`
   * @param provider the name of its Provider, where several clusters have such an object
   */
  get<R>(kind: KindClass<R>, id: string, provider?: string): ObjectOf<R>;
  get(kind: string, id: string, provider?: string): RenderedObject;
  /** Every object of a kind. */
  all<R>(kind: KindClass<R>): ObjectOf<R>[];
  all(kind: string): RenderedObject[];
  /** Judges a live object as `up` would, with the rules that the program gives to `defineReadiness`. */
  judgeReadiness(object: Record<string, any>, options?: ReadinessOptions): Readiness;
}

type Kind = string | (KindClass<unknown> & { role?: string });

/**
 * Renders a program to plain objects, with no cluster. Rejects with all the program's errors.
 * @example
 * const { get } = await render(() => new Guestbook("book", { replicas: 3 }));
 * assert.equal(get(Deployment, "book-frontend").spec.replicas, 3);
 */
export async function render(program: () => unknown, options: RenderOptions = {}): Promise<Rendered> {
  if (typeof program !== "function") {
    throw new KeelsonError("render takes a function that declares the resources: render(() => { … }).");
  }
  // The engine is loaded on first use, so that a test which only wants the sandbox starts fast.
  const [offline, { masked }, { formatId, listSome, formatTitle }] = await Promise.all([
    import("./operations/render"),
    import("./manifests/masking"),
    import("./model/identity"),
  ]);
  const { name = "project", stack, config, namespace, kubeVersion } = options;
  let loaded: LoadedProgram | undefined;
  const { resources, outputs, pending, warnings, errors } = await offline.render(
    { name, stack, namespace, kubeVersion, nameOption: flagName, policies: await policiesFor(options) },
    async (redactor) => (loaded = await runProgram({ name, stack, config, program, isOffline: true }, true, redactor)),
  );
  if (errors.length > 0) throw new KeelsonError(errors.join("\n"));

  const plain = (value: unknown): unknown => masked(value, [], { showSecrets: true });
  const providers = new Map<RenderedObject, string | undefined>();
  const manifestsWithRole = (wanted: string): RenderedObject[] =>
    resources
      .filter(({ role }) => role === wanted)
      .map(({ manifest, provider }) => {
        const object = plain(manifest) as RenderedObject;
        providers.set(object, provider);
        return object;
      });
  const [objects, patches] = [manifestsWithRole("object"), manifestsWithRole("patch")];
  const candidates = (kind: Kind): RenderedObject[] =>
    typeof kind !== "string" && kind.role === "patch" ? patches : objects;

  const all = (kind: Kind): RenderedObject[] =>
    candidates(kind).filter((object) =>
      typeof kind === "string"
        ? object.kind === kind
        : object.kind === kind.kind && apiGroup(object.apiVersion) === apiGroup(kind.apiVersion),
    );
  const get = (kind: Kind, id: string, provider?: string): RenderedObject => {
    const found = all(kind).filter(
      (object) =>
        [object.metadata.name, formatId(object.metadata)].includes(id) &&
        (!provider || providers.get(object) === provider),
    );
    if (found.length === 1) return found[0]!;
    const wanted = `${typeof kind === "string" ? kind : kind.kind} ${id}`;
    const title = (object: RenderedObject): string =>
      formatTitle({ ...object.metadata, kind: object.kind }) +
      (providers.get(object) ? ` (provider ${providers.get(object)})` : "");
    const list = (some: RenderedObject[]): string => listSome(some.map(title)) || " none";
    if (found.length > 1) throw new KeelsonError(`${wanted} could mean several objects:${list(found)}`);
    const others = all(kind).length > 0 ? all(kind) : candidates(kind);
    throw new KeelsonError(`The program declares no ${wanted}. It declares:${list(others)}`);
  };
  return {
    objects,
    patches,
    outputs: mapFields(outputs.value, plain),
    warnings: [...warnings, ...pending.map(offline.describePending)],
    pending: pending.map(({ urn, waitsFor }) => ({ urn, waitsFor })),
    get,
    all,
    judgeReadiness: (object, given = {}) => judgeWithRules(object, given, loaded!.graph.readinessRules),
  } as Rendered;
}
