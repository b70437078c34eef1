import { types } from "node:util";
import {
  type DeferredBody,
  type Evaluated,
  type Expansion,
  UnusableValue,
  containsUnknown,
  getPath,
  holdsFields,
  instanceProblem,
  isPartial,
  pulumiProblem,
} from "@keelson/core";
import { pathsWhere } from "../../manifests/edits";
import { type Edge, NotYet } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import { clusterFacts } from "./cluster-facts";
import type { Draft, ResolveContext } from "../../pipeline/resolve/draft";
import type { Inheritance } from "../../features/takeover/inheritance";
import { inheritSecrets } from "../../pipeline/resolve/inputs";
import { parseCache } from "./parse-cache";
import { findReleaseName, findStoredRelease, isReplaced } from "../release/stored-release";

/** Other arguments hold assets and functions. A chart's values are written out, and so must be data. */
function refuseForeignValues(value: unknown, argument: string): void {
  const findProblem = (leaf: unknown): string | undefined => {
    const isInstance = argument === "values" && typeof leaf === "object" && leaf !== null && !types.isDate(leaf);
    return isInstance && !holdsFields(leaf) ? instanceProblem(leaf) : pulumiProblem(leaf);
  };
  const [path] = pathsWhere(value, (leaf) => findProblem(leaf) !== undefined);
  if (path) throw new UnusableValue(findProblem(getPath(value, path))!, [argument, ...path]);
}

/** What the resolver does for a chart or a file while that declares its children. */
export interface ExpansionSupport {
  /** The value of an input that decides what is planned at all. It may still be incomplete. */
  evaluate(input: unknown): Promise<Evaluated & { readsResources: boolean }>;
  /** The dependencies that are yet to change these things. */
  changingDependencies(what: "apis" | "objects"): Promise<readonly Edge[]>;
  isDeclared(urn: string): boolean;
  inheritance: Inheritance | undefined;
}

/** Lets a deferred resource declare its children. Throws `NotYet`, having declared none, if it has to wait. */
export async function expand(
  draft: Draft,
  body: DeferredBody,
  support: ExpansionSupport,
  context: ResolveContext,
): Promise<void> {
  const { report, session, inventory } = context;
  const { declaration, placement, inherited } = draft;
  const online = placement.skipped || placement.renderTo ? undefined : session;
  // A source may catch what it is thrown, and word an error of its own.
  let postponed: NotYet | undefined;
  const noting = (error: unknown): never => {
    if (error instanceof NotYet) postponed ??= error;
    throw error;
  };
  const expansion: Expansion = {
    async resolve<T>(input: unknown, what: string): Promise<Evaluated<T>> {
      const result = await support
        .evaluate(input)
        .catch((error: unknown) => noting(error instanceof UnusableValue ? error.at([what, ...error.path]) : error));
      refuseForeignValues(result.value, what);
      // Offline, no server will ever add to what is declared.
      if (session ? isPartial(result.value) : containsUnknown(result.value)) noting(draft.notYet());
      inheritSecrets(draft, result, report.redactor);
      return result as Evaluated<T>;
    },
    async afterDependencies(what) {
      const changing = session ? await support.changingDependencies(what) : [];
      if (changing.length > 0) noting(new NotYet(changing));
    },
    namespace: placement.namespace,
    installed: [draft.urn, ...draft.aliases].some((urn) => inventory?.facts.installed.includes(urn)),
    adopt: Boolean(session?.options.adopt || declaration.options.adopt || placement.adopt),
    storedRelease: (namespace, release) =>
      findStoredRelease(draft, { namespace, release }, support.isDeclared, context),
    get automaticName() {
      return findReleaseName(draft, context);
    },
    inherited: inherited && {
      release: inherited.release !== undefined,
      manifests: support.inheritance?.manifestsUnder(inherited) ?? [],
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
