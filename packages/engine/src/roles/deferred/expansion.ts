import { types } from "node:util";
import {
  type DeferredBody,
  type Evaluated,
  type Expansion,
  UnusableValue,
  containsUnknown,
  evaluate,
  getPath,
  holdsFields,
  instanceProblem,
  isPartial,
  pulumiProblem,
  selfAndAncestors,
} from "@keelson/core";
import { inheritanceIn, inheritedResource } from "../../features/takeover/inheritance";
import { pathsWhere } from "../../manifests/edits";
import { type Edge, NotYet } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import type { Draft, DraftReader } from "../../pipeline/resolve/draft";
import { inheritSecrets } from "../../pipeline/resolve/inputs";
import { findReleaseName, findStoredRelease, isReplaced } from "../release/stored-release";
import { clusterFacts } from "./cluster-facts";
import { parseCache } from "./parse-cache";

/**
 * Refuses a value that is not data. A chart's `values` are written out as YAML, while other arguments may hold
 * assets and functions.
 */
function refuseForeignValues(value: unknown, argument: string): void {
  const findProblem = (leaf: unknown): string | undefined => {
    const isInstance = argument === "values" && typeof leaf === "object" && leaf !== null && !types.isDate(leaf);
    return isInstance && !holdsFields(leaf) ? instanceProblem(leaf) : pulumiProblem(leaf);
  };
  const [path] = pathsWhere(value, (leaf) => findProblem(leaf) !== undefined);
  if (path) throw new UnusableValue(findProblem(getPath(value, path))!, [argument, ...path]);
}

/** The value of an input that decides what is planned at all. It may still be incomplete. */
async function evaluateInput(
  input: unknown,
  draft: Draft,
  resolver: DraftReader,
): Promise<Evaluated & { readsResources: boolean }> {
  let readsResources = false;
  const declared = await evaluate(input, resolver.scopeFor(draft, { onRead: () => (readsResources = true) }));
  const known = isPartial(declared.value)
    ? await evaluate(input, resolver.scopeFor(draft, { deciding: true }))
    : declared;
  return { ...known, readsResources };
}

/** The dependencies of a resource that are yet to change the cluster's APIs, or any of its objects. */
async function changingDependencies(
  draft: Draft,
  what: "apis" | "objects",
  resolver: DraftReader,
): Promise<readonly Edge[]> {
  const awaited = selfAndAncestors(draft.declaration).flatMap((one) =>
    [...resolver.draftFor(one).needs].filter(([, until]) => until === "ready"),
  );
  if (awaited.length === 0) return [];
  return (
    (await resolver.known.changingDependencies(draft.id, what)) ?? awaited.map(([{ id }, until]) => ({ id, until }))
  );
}

/** Lets a deferred resource declare its children. Throws `NotYet`, having declared none, if it has to wait. */
export async function expand(draft: Draft, body: DeferredBody, resolver: DraftReader): Promise<void> {
  const { context } = resolver;
  const { report, session, inventory } = context;
  const { declaration, placement } = draft;
  const inherited = inheritedResource(draft, context);
  const online = placement.skipped || placement.renderTo ? undefined : session;
  // A source may catch what it is thrown, and word an error of its own.
  let postponed: NotYet | undefined;
  const noting = (error: unknown): never => {
    if (error instanceof NotYet) postponed ??= error;
    throw error;
  };
  const expansion: Expansion = {
    async resolve<T>(input: unknown, what: string): Promise<Evaluated<T>> {
      const result = await evaluateInput(input, draft, resolver).catch((error: unknown) =>
        noting(error instanceof UnusableValue ? error.at([what, ...error.path]) : error),
      );
      refuseForeignValues(result.value, what);
      // Offline, no server will ever add to what is declared.
      if (session ? isPartial(result.value) : containsUnknown(result.value)) noting(draft.notYet());
      inheritSecrets(draft, result, report.redactor);
      return result as Evaluated<T>;
    },
    async afterDependencies(what) {
      const changing = session ? await changingDependencies(draft, what, resolver) : [];
      if (changing.length > 0) noting(new NotYet(changing));
    },
    namespace: placement.namespace,
    installed: [draft.urn, ...draft.aliases].some((urn) => inventory?.facts.installed.includes(urn)),
    adopt: Boolean(session?.options.adopt || declaration.options.adopt || placement.adopt),
    storedRelease: (namespace, release) =>
      findStoredRelease(draft, { namespace, release }, (urn) => resolver.isDeclared(urn), context),
    get automaticName() {
      return findReleaseName(draft, context);
    },
    inherited: inherited && {
      release: inherited.release !== undefined,
      manifests: inheritanceIn(context)?.manifestsUnder(inherited) ?? [],
    },
    isReplaced: (object) => isReplaced(draft, object && { ...object, cluster: placement.cluster }, context),
    toFiles: placement.renderTo !== undefined,
    cluster: online && clusterFacts(online.connections.get(placement.connectionKey), online.signal),
    kubeVersion: context.kubeVersion,
    parseCache: session && !session.options.verify ? parseCache : undefined,
    signal: session?.signal,
    maskNames: (parts) => parts.forEach((part) => report.redactor.addSecretName(part)),
    warn: (message) => report.warn("source", draft, report.clean(message)),
  };
  const before = declaration.children.length;
  declaration.expanding = true;
  try {
    await body.expand(expansion);
  } catch (error) {
    if (!postponed) throw error;
  } finally {
    declaration.expanding = false;
  }
  if (!postponed) return;
  for (const child of reachableFrom(declaration.children.splice(before), ({ children }) => children))
    child.withdrawn = true;
  throw postponed;
}
