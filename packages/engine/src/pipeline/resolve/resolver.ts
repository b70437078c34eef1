import {
  type Declaration,
  type Graph,
  type Scope,
  containsUnknown,
  evaluate,
  isGroup,
  isPartial,
  opened,
  selfAndAncestors,
} from "@keelson/core";
import { findConfigs } from "../../features/config-digests/resolve";
import { keepGeneratedValues } from "../../features/generated-values/rollback";
import { checkNoCiphertext } from "../../features/guards/ciphertext";
import { remediationFor } from "../../features/policies/remediation";
import { Inheritance } from "../../features/takeover/inheritance";
import { settleOrigin } from "../../features/takeover/origin";
import { NONE, memo } from "../../model/collections";
import { DiagnosticError, Skipped } from "../../model/errors";
import { HOME, JOB, toGroupKind } from "../../model/identity";
import { type Edge, NO_PROPERTIES, type NodeId, NotYet, type Properties, type Strength } from "../../model/nodes";
import { topologicalOrder } from "../../model/order";
import { type ExpansionSupport, expand } from "../../roles/deferred/expansion";
import { findIdentity } from "../../roles/object/naming";
import { Providers, providerPlacement } from "../../roles/provider/connect";
import { divertedBody } from "../../roles/provider/diversion";
import { defaultProviderSetting, providerDemand } from "../../roles/provider/pulumi-settings";
import { valueData } from "../../roles/value/entry";
import { startInBatches } from "../../session/pacing";
import { unlessAborted } from "../../session/stopping";
import { decidingValues, declaredValues, observedProperties, otherIdentity } from "./declared-values";
import { Draft, type DraftReader, type Placement, type ResolveContext } from "./draft";
import { link } from "./edges";
import { settleIdentities } from "./identities";
import { createScope, evaluateInputs, plainInputs, secretOutputPaths } from "./inputs";
import { resolveOptions } from "./options";
import { GraphCode } from "./outputs";
import { Placer } from "./placement";
import { Program, type Reader, cycleError } from "./program";
import { RecordedEntries } from "./recorded";
import { noteNames } from "./secret-names";
import { Urns } from "./urns";

/** What every draft holds in place of its own promise, once the work on it has ended. */
const ENDED = Promise.resolve();

/** What is known beyond the declarations: from the plan so far, and from earlier stages. */
export interface Knowledge {
  /** A resource's state. Undefined if there is none to be had yet. */
  knownProperties(id: NodeId): Promise<Properties | undefined>;
  /** What a resource depends on that is yet to change the cluster's APIs, or any of its objects. */
  changingDependencies(id: NodeId, what: "apis" | "objects"): Promise<readonly Edge[] | undefined>;
}

const NO_KNOWLEDGE: Knowledge = { knownProperties: async () => undefined, changingDependencies: async () => undefined };

/**
 * Turns a graph into nodes. It evaluates a program on declared values, which yields identities and edges, and expands
 * charts and files into their objects. What needs more than that is pending, and is tried again by the next `resolve`.
 */
export class Resolver implements DraftReader {
  private readonly drafts = new Map<Declaration, Draft>();
  private readonly states = new Map<Draft, Promise<Properties>>();
  private readonly recorded: RecordedEntries;
  private readonly urns: Urns;
  private readonly providers: Providers;
  private readonly placer: Placer;
  private readonly home: Placement;
  private readonly inheritance: Inheritance | undefined;
  private known = NO_KNOWLEDGE;
  /** Without a reference to something declared later, there can be no cycle to look for. */
  private forwardReferences = false;

  constructor(
    private readonly graph: Graph,
    private readonly outputs: unknown,
    private readonly context: ResolveContext,
  ) {
    this.urns = new Urns(context.name, context.stack);
    this.providers = new Providers(context);
    const { session, report, inventory } = context;
    this.placer = new Placer(this, this.urns, report.redactor, session && providerDemand(session));
    this.recorded = new RecordedEntries(inventory?.entries.values() ?? []);
    this.inheritance = session?.inherited && new Inheritance(session.inherited, this.urns);
    this.home = {
      ...(session && providerPlacement((name) => defaultProviderSetting(session, name))),
      connectionKey: HOME,
      cluster: HOME,
      namespace: context.namespace,
      namespaceFromRun: true,
      routed: false,
    };
  }

  /** Resolves what is new or was pending. A resource that fails keeps its issues, for the caller to report. */
  async resolve(known = NO_KNOWLEDGE): Promise<Program> {
    const { graph, context } = this;
    const drafts = await this.resolveWhere(() => true, known);
    await settleIdentities(drafts, context);
    return new Program(
      link(drafts, context.report),
      new GraphCode(graph, this.outputs, this.draftFor, this.urns, context.report),
    );
  }

  /** Connects to the providers, which is all that `destroy` and `rollback` need of a program. What they read is read live. */
  async connectProviders(): Promise<void> {
    const { session, report } = this.context;
    const knownProperties = async (id: NodeId): Promise<Properties | undefined> => {
      const declaration = this.graph.declarations[id];
      const draft = declaration && this.draftFor(declaration);
      if (draft) await this.resolveDraft(draft);
      if (draft?.body.role === "value") return valueData(this.recorded.find(draft))?.state;
      const live =
        draft?.identity && (await session?.connections.get(draft.placement.connectionKey).read(draft.identity));
      return draft?.identity && live
        ? observedProperties({ ...draft.resolved, identity: draft.identity, inputs: draft.inputs }, live, report)
        : undefined;
    };
    const resolveProviders = (): Promise<Draft[]> =>
      this.resolveWhere(({ body }) => body.role === "provider", { ...NO_KNOWLEDGE, knownProperties });
    const entries = [...(this.context.inventory?.entries.values() ?? [])];
    let providers = await resolveProviders();
    if (entries.some(({ cluster }) => !session?.connections.forCluster(cluster))) {
      // A provider may be declared inside `apply`.
      const read: Reader = async (id) => (await knownProperties(id)) ?? { value: opened({}), secrets: [] };
      await new GraphCode(this.graph, undefined, this.draftFor, this.urns, report.muted()).runCallbacks(read);
      providers = await resolveProviders();
    }
    for (const draft of providers) {
      if (draft.error instanceof NotYet)
        report.warn("no-provider", draft, "It is made from a value that the cluster doesn't have.");
      else
        for (const issue of draft.error ? report.issues(draft.error) : [])
          report.add({ ...issue, severity: "warning", about: draft });
    }
  }

  readonly draftFor = (declaration: Declaration): Draft =>
    memo(this.drafts, declaration, () => {
      if (declaration.graph === this.graph) return new Draft(this.urns.of(declaration), declaration, this.home);
      throw new DiagnosticError(
        "program",
        `It uses ${declaration.name}, a resource of another program.`,
        "Read that stack with a StackReference.",
      );
    });

  /** Expansions and callbacks add declarations, so it goes on until there are no new ones. */
  private async resolveWhere(wanted: (declaration: Declaration) => boolean, known: Knowledge): Promise<Draft[]> {
    const { declarations } = this.graph;
    const signal = this.context.session?.signal;
    this.known = known;
    for (const draft of this.drafts.values()) if (draft.error instanceof NotYet) draft.retry();
    for (let done = 0; done < declarations.length;) {
      await unlessAborted(this.graph.initialized(), signal);
      const batch = declarations.slice(done).filter((one) => !one.withdrawn && wanted(one));
      done = declarations.length;
      await unlessAborted(
        startInBatches(batch.map(this.draftFor), (draft) => this.resolveDraft(draft)),
        signal,
      );
    }
    return declarations.flatMap((declaration) => (declaration.withdrawn ? [] : (this.drafts.get(declaration) ?? [])));
  }

  private resolveDraft(draft: Draft): Promise<void> {
    // Starting from a resolved promise unwinds the stack, which a long chain of references would otherwise fill.
    return (draft.resolution ??= ENDED.then(async () => {
      try {
        await this.work(draft);
      } catch (error) {
        draft.error = error;
      }
      draft.resolution = ENDED;
      draft.waitsFor = undefined;
    }));
  }

  async waitFor(draft: Draft, target: Draft): Promise<void> {
    const resolution = this.resolveDraft(target);
    if (resolution !== ENDED) {
      if (draft.resolution !== ENDED) (draft.waitsFor ??= new Set()).add(target);
      this.forwardReferences ||= target.id >= draft.id;
      const ordering = this.forwardReferences && topologicalOrder([draft], (other) => other.waitsFor ?? NONE);
      if (ordering && "cycle" in ordering) {
        draft.waitsFor?.delete(target);
        throw cycleError(ordering.cycle, this.context.report);
      }
      await resolution;
    }
    if (target.error instanceof NotYet) throw new NotYet([{ id: target.id, until: "exists" }]);
    if (target.error) throw new Skipped();
  }

  scopeFor(draft: Draft, { deciding = false, onRead }: Parameters<DraftReader["scopeFor"]>[1] = {}): Scope {
    const state = async (target: Draft, until: Strength): Promise<Properties> => {
      draft.need(target, until);
      draft.dynamic = true;
      onRead?.(target);
      await this.waitFor(draft, target);
      const { resolved, body, inputs, placement, needs } = target;
      const independent = [...needs.keys()].every((need) => need.body.role === "provider");
      return (
        (deciding ? await this.known.knownProperties((target.mergedInto ?? target).id) : undefined) ??
        memo(this.states, target, () =>
          declaredValues(
            Object.assign({ inputs, connectionKey: placement.connectionKey }, resolved, { body }),
            this.context,
            independent,
          ),
        )
      );
    };
    const onIncomplete = (target: Draft, until: Strength): void => draft.noteIncomplete(target, until);
    const scope = createScope(
      { draftFor: this.draftFor, state, onIncomplete: deciding ? onIncomplete : undefined },
      this.context.report.redactor,
    );
    scope.expanded = (declaration) => this.waitFor(draft, this.draftFor(declaration)).then(() => true);
    return scope;
  }

  async decide<T>(
    draft: Draft,
    evaluation: (scope: Scope) => Promise<T>,
    suffices: (result: T) => boolean,
  ): Promise<T> {
    const declared = await evaluation(this.scopeFor(draft));
    return suffices(declared) ? declared : evaluation(this.scopeFor(draft, { deciding: true }));
  }

  private async work(draft: Draft): Promise<void> {
    const { declaration } = draft;
    const { body } = declaration;
    const { report, session } = this.context;
    await this.placer.place(draft);
    draft.inherited = this.inheritance?.underUrn(draft);
    if (body.role === "deferred") await expand(draft, body, this.supportFor(draft), this.context);
    if (isGroup(body)) return void (draft.resolved = { inputs: NO_PROPERTIES, options: { deletion: {} } });

    draft.remediate = remediationFor(draft, this.context);
    const isDecided = ({ value }: Properties): boolean =>
      !containsUnknown(decidingValues(draft, value, session !== undefined));
    const inputs =
      plainInputs(draft, report.redactor) ??
      (await this.decide(draft, (scope) => evaluateInputs(draft, scope, report.redactor), isDecided));
    if (!isDecided(inputs)) throw draft.notYet();
    checkNoCiphertext(draft, inputs.value);
    if (declaration.ownOptions.rerun && !("kind" in body && toGroupKind(body) === JOB))
      report.warn("no-effect", draft, "The option rerun has no effect on it, since it is no Job.");
    if (body.role === "provider") draft.placement = await this.providers.connect(draft, inputs.value);

    const naming =
      "kind" in body
        ? findIdentity(draft, body, inputs.value, this.recorded)
        : { identity: otherIdentity(draft, inputs.value) };
    draft.resolved = Object.assign(
      { inputs, options: { deletion: {} }, secretOutputs: secretOutputPaths(declaration) },
      naming,
    );
    noteNames(draft, report.redactor);
    const { policy, tests } = resolveOptions(declaration.options, inputs.value);

    const generators = body.role === "object" ? body.generated : undefined;
    const generated =
      generators &&
      naming.identity &&
      (await keepGeneratedValues(generators, naming.identity, draft.placement, this.context));
    draft.tests = tests;
    const diverted = divertedBody(draft);
    draft.amend({ options: policy, generated, ...(diverted && { body: diverted }) });
    settleOrigin(draft, policy, {
      earlier: this.recorded.find(draft),
      parent: declaration.parent && this.draftFor(declaration.parent),
      inheritance: this.inheritance,
      entries: this.context.inventory?.entries,
    });
    if (draft.dynamic && body.role === "object") draft.configs = await findConfigs(draft, body, this);
  }

  private supportFor(draft: Draft): ExpansionSupport {
    return {
      evaluate: async (input) => {
        let readsResources = false;
        const declared = await evaluate(input, this.scopeFor(draft, { onRead: () => (readsResources = true) }));
        const known = isPartial(declared.value)
          ? await evaluate(input, this.scopeFor(draft, { deciding: true }))
          : declared;
        return { ...known, readsResources };
      },
      inheritance: this.inheritance,
      isDeclared: (urn) => this.graph.declarations.some((one) => this.urns.of(one) === urn),
      changingDependencies: async (what) => {
        const awaited = selfAndAncestors(draft.declaration).flatMap((one) =>
          [...this.draftFor(one).needs].filter(([, until]) => until === "ready"),
        );
        if (awaited.length === 0) return [];
        return (
          (await this.known.changingDependencies(draft.id, what)) ?? awaited.map(([{ id }, until]) => ({ id, until }))
        );
      },
    };
  }
}
