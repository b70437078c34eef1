import {
  UNKNOWN,
  secret,
  type CustomResourceOptions,
  type HookPhase,
  type OnDelete,
  type Regenerated,
  type Resource,
} from "@keelson/core";
import { declareAction, declareImplied, declareObject, transform } from "../source/children";
import type { Loading } from "../source/loading";
import type { Contents } from "./contents";
import { hookEvents, hooksFor, isKept } from "./hooks";
import type { Rendered } from "./output";
import { isUnder } from "./regenerated";
import type { Rendering } from "./rendering";
import type { ChartRequest } from "./request";

/** What a chart's Outputs are made from. */
export interface ExpandedChart {
  contents: Contents;
  revision: number;
  /** The chart's notes, as an input. They may be secret, and are unknown without a cluster. */
  notes: unknown;
}

function describeRegenerated(
  entry: Rendered,
  all: readonly Rendered[],
  { record, inputs, rotation }: Rendering,
): Regenerated | undefined {
  const { regenerated, kept, lost, file, object } = entry;
  if (!regenerated) return undefined;
  const paths = regenerated.filter((path) => !isUnder(path, kept));
  const place = all.filter((other) => other.file === file && other.object.kind === object.kind).indexOf(entry);
  const id = [record.namespace, record.name, file, object.kind, place].join("/");
  return { paths, kept, lost, rotation, file, inputs, id };
}

/** Renders a chart, and declares its objects between its phases of hooks. */
export async function expandChart(
  loading: Loading,
  request: ChartRequest,
  options: CustomResourceOptions = {},
): Promise<ExpandedChart> {
  const { renderChart } = await import("./render");
  const { contents, objects, rendering } = await renderChart(request, loading);
  const { inputs, rotation, adopted, record, shownNotes } = rendering;
  // A hook may hold a rotated value, or be what hands it to a database.
  const trigger = rotation ? `${inputs} ${rotation}` : inputs;
  const { cluster } = loading.expansion;
  const adopt = request.adopt || loading.expansion.adopt;
  const { namespace } = request;
  const entries = transform(objects, request.transformations);
  const runsHooks = !request.skipHooks && !request.hooksAsObjects;
  const hooks = runsHooks ? entries : [];
  const ordinary = entries.filter((entry) =>
    hookEvents(entry).every((event) => (event.startsWith("test") ? request.includeTests : request.hooksAsObjects)),
  );
  if (entries.length === 0) loading.warn("The chart renders no objects with these values.");

  const declare = (entry: Rendered, dependsOn: Resource[]): Resource =>
    declareObject(loading, entry, {
      namespace,
      options: { ...options, dependsOn, retainOnDelete: isKept(entry) || undefined },
      body: {
        regenerated: describeRegenerated(entry, entries, rendering),
        crdsOf: entry.fromCrdsFolder ? { name: contents.name, version: contents.version } : undefined,
      },
    });
  // Hooks belong to the release, so renaming the resource neither installs nor deletes anything.
  const release = `${namespace}/${request.name}`;
  const phase = (when: "pre" | "post", dependsOn: Resource[]): Resource[] => {
    const rollback = hooksFor(`${when}-rollback`, hooks);
    const props: HookPhase = {
      id: `${release}/${when}`,
      when,
      namespace,
      install: hooksFor(`${when}-install`, hooks),
      upgrade: hooksFor(`${when}-upgrade`, hooks),
      ...(rollback.length > 0 && { rollback }),
      trigger,
      adopted: adopted && { hooksHaveRun: adopted.inputs === trigger },
    };
    // A hook may be rendered for upgrades alone. Its phase must be there from the start, or it would look new.
    const expected = runsHooks && contents.mentions(new RegExp(`helm\\.sh/hook.*${when}-upgrade`));
    return expected || props.install.length + props.upgrade.length + rollback.length > 0
      ? [declareAction(loading, { role: "hooks" }, `${when}-hooks`, props, { ...options, dependsOn })]
      : [];
  };
  const atDeletion = (when: "pre" | "post", dependsOn: Resource[]): Resource[] => {
    const event = `${when}-delete`;
    const props: OnDelete = {
      id: `${release}/${when}`,
      when,
      namespace,
      hooks: hooksFor(event, hooks),
      adopted: adopted && true,
    };
    return props.hooks?.length
      ? [declareAction(loading, { role: "on-delete" }, `${event}-hooks`, props, { ...options, dependsOn })]
      : [];
  };

  // What hooks need comes before them: the namespace to run in, and the kinds of crds/.
  const isEarly = ({ object, fromCrdsFolder }: Rendered): boolean =>
    fromCrdsFolder || (object.apiVersion === "v1" && object.kind === "Namespace");
  const early = ordinary.filter(isEarly).map((entry) => declare(entry, []));
  if (request.createNamespace) {
    const object = { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } };
    early.push(declareImplied(loading, object, { options: { retainOnDelete: true } }));
  }
  // What was generated is stored before it is used, so that a run which fails half way is finished with the same values.
  const subject = { namespace, release: request.name };
  const stored = cluster
    ? [declareAction(loading, { role: "release", rendering, atomic: request.atomic }, "release", subject, options)]
    : [];
  const pre = phase("pre", [...stored, ...early]);
  const before = [...stored, ...pre, ...atDeletion("post", [...early, ...pre])];
  const main = ordinary.filter((entry) => !isEarly(entry)).map((entry) => declare(entry, before));
  const all = [...early, ...before, ...main];
  atDeletion("pre", [...all, ...phase("post", all)]);
  if (adopted) {
    // Reading the ids makes the action wait until the objects have been taken over, but not until they are ready.
    const after = loading.members.map(({ resource }) => resource.id);
    declareAction(
      loading,
      { role: "helm-records" },
      "helm-records",
      { ...subject, adopt, after },
      { ...options, dependsOn: stored },
    );
  }
  const { notes = "" } = record.info;
  return {
    contents,
    revision: record.version,
    notes: !cluster ? UNKNOWN : notes.trim() === shownNotes ? notes : secret(notes),
  };
}
