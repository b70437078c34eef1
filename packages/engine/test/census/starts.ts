import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { formatPath, getPath, isRecord, sameData } from "@keelson/core";
import { chartOf, yamlOf } from "@test-support/helm";
import { kubectl, programPath, scratchDirectory } from "@test-support/sandbox";
import { withValue } from "../../src/manifests/edits";
import { put } from "./cases";
import { type Journey, type Subject, differences } from "./journey";

/** From unset to set, to changed, to removed, and back. */
async function wholeLife(journey: Journey) {
  await journey.go("unset", ({ unset, set }) => unset ?? set);
  await journey.go("set", ({ unset, set }) => unset && set);
  await journey.go("changed", ({ changed }) => changed);
  const { number } = (await journey.stack().revisions()).revisions.findLast(({ ok }) => ok) ?? {};
  await journey.go("removed", ({ unset, set }) => unset ?? set);
  // A rollback runs no Job again.
  if (journey.collection.resource.kind === "Job") return;
  await journey.go(
    "rolled back",
    ({ changed, set }) => changed ?? set,
    (options) => journey.stack().rollback(number, options),
  );
}

/** Another tool has set the field. Every other adoption drops it at once, and the rest change it first. */
const adoptedFrom = (deploy: (journey: Journey, manifests: string) => Promise<unknown>) => async (journey: Journey) => {
  await deploy(journey, yamlOf(...journey.subjects.map(({ set }) => set.manifest)));
  // An adoption leaves the number of replicas as it finds it, unless that is declared.
  for (const one of journey.subjects) if (one.path.at(-1) === "replicas") one.unset = undefined;
  const first = (one: Subject) =>
    journey.subjects.indexOf(one) % 2 ? (one.unset ?? one.changed) : (one.changed ?? one.set);
  await journey.go("adopted", first, (options) => journey.stack().up({ ...options, adopt: true }));
  await journey.go("removed", ({ unset, set, state }) => (state === unset ? set : (unset ?? set)));
};

async function ignored(journey: Journey) {
  // A field that the server drops, since its feature is off, has no live value to keep.
  for (const one of journey.subjects)
    if (getPath(one.set.fresh, one.path) !== undefined) one.options = { ignoreChanges: [formatPath(one.path)] };
  await journey.go("set", ({ set }) => set);
  for (const step of ["changed", "unset"] as const) {
    // Each state gets a label, so that the object is written.
    const label = ["metadata", "labels", "step"];
    await journey.go(`${step}, and ignored`, (one) => {
      const { set, path, [step]: state } = one;
      const differsOnlyThere =
        state && sameData(...([state, set].map(({ manifest }) => withValue(manifest, path, undefined)) as [any, any]));
      // An item with another name is another item, and takes its declared values.
      if (
        !differsOnlyThere ||
        getPath(set.fresh, path) === undefined ||
        path[1] === "labels" ||
        (path.at(-1) === "name" && typeof path.at(-2) === "number")
      )
        return undefined;

      return { manifest: put(state.manifest, label, step), fresh: put(set.fresh, label, step) };
    });
  }
}

/** What a controller does to a value: it adds a key to a map or an item to a list, and respells a quantity. */
function touched({ path, set }: Subject, object: any): any {
  const value = getPath(object, path);
  const respelt = JSON.parse(JSON.stringify(object).replaceAll('"2000m"', '"2"'));
  if (isRecord(value)) return put(respelt, [...path, "operator"], Object.values(getPath(set.fresh, path) ?? {})[0]);
  return Array.isArray(value) && typeof value[0] === "string"
    ? put(respelt, [...path, value.length], "operator")
    : respelt;
}

async function touchedByController(journey: Journey) {
  const { cluster, collection } = journey;
  // What is added to these grants access, so it is a conflict.
  if (/Role|NetworkPolicy/.test(collection.resource.kind)) return;
  await journey.go("set", ({ set }) => set);
  const lives = await journey.lives();
  for (const one of journey.active.filter(({ changed }) => changed)) {
    const live = withValue(lives.get(one.name), ["metadata", "resourceVersion"], undefined);
    const edited = touched(one, lives.get(one.name));
    if (differences(edited, live).length === 0) continue;
    const written = await cluster
      .put({ ...collection, name: one.name }, edited, { fieldManager: "operator" })
      .catch(() => undefined);
    const wouldTake =
      written &&
      (await cluster
        .put(
          { ...collection, name: one.name },
          { ...touched(one, one.changed!.fresh), metadata: written.metadata },
          { dryRun: true },
        )
        .catch(() => undefined));
    if (written) one.expected = (fresh) => touched(one, fresh);
    if (written && !wouldTake) one.changed = undefined;
  }
  await journey.go("touched by a controller", ({ expected, set }) => expected && set);
  await journey.go("changed after a controller", ({ expected, changed }) => expected && changed);
}

/** The ways in which an object may have come to be where a change finds it. */
export const STARTS: Record<string, (journey: Journey) => Promise<void>> = {
  own: wholeLife,
  admin: wholeLife,
  kubectl: adoptedFrom(({ settings: { kubeconfig, namespace } }, input) =>
    kubectl(["apply", "--validate=false", "--namespace", namespace, "--filename", "-"], { input, kubeconfig }),
  ),
  helm: adoptedFrom(({ settings: { kubeconfig, namespace } }, manifests) =>
    promisify(execFile)(
      programPath("helm"),
      [
        "install",
        "census",
        chartOf({ "templates/all.yaml": manifests }),
        "--namespace",
        namespace,
        "--qps",
        "1000",
        "--burst-limit",
        "2000",
        "--disable-openapi-validation",
      ],
      { env: { ...process.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: scratchDirectory() } },
    ),
  ),
  stack: adoptedFrom(async (journey) => {
    for (const one of journey.subjects) one.state = one.set;
    expect((await journey.stack("earlier").up({ skipAwait: true })).errors).toEqual([]);
  }),
  ignored,
  controller: touchedByController,
};
