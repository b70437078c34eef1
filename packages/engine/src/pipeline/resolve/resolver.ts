import { type Declaration, type Graph, type Scope, containsUnknown } from "@keelson/core";
import { unknownProperties } from "../../manifests/properties";
import { NONE, memo } from "../../model/collections";
import { DiagnosticError, Skipped } from "../../model/errors";
import { HOME } from "../../model/identity";
import {
  NO_PROPERTIES,
  type NodeId,
  NotYet,
  type Properties,
  type Strength,
  isGroupNode,
  isProvider,
} from "../../model/nodes";
import { topologicalOrder } from "../../model/order";
import { startInBatches } from "../../session/pacing";
import { unlessAborted } from "../../session/stopping";
import { observedProperties } from "../live/observed";
import { Draft, type DraftReader, type Knowledge, type Placement, type ResolveContext } from "./draft";
import { link } from "./edges";
import { settleIdentities } from "./identities";
import { createScope, evaluateInputs, plainInputs, secretOutputPaths } from "./inputs";
import { resolveOptions } from "./options";
import { GraphCode } from "./outputs";
import { Placer } from "./placement";
import { Program, type Reader, cycleError } from "./program";
import { RecordedEntries } from "./recorded";
import { noteNames } from "./secret-names";
import type { ResolveExtensions } from "./steps";
import { Urns } from "./urns";

/** What every draft holds in place of its own promise, once the work on it has ended. */
const ENDED = Promise.resolve();

const NO_KNOWLEDGE: Knowledge = { knownProperties: async () => undefined, changingDependencies: async () => undefined };

/**
 * Turns a graph into nodes. It evaluates a program on declared values, which yields identities and edges, and expands
 * charts and files into their objects. What needs more than that is pending, and is tried again by the next `resolve`.
 */
export class Resolver implements DraftReader {
  private readonly drafts = new Map<Declaration, Draft>();
  private readonly states = new Map<Draft, Promise<Properties>>();
  readonly recorded: RecordedEntries;
  private readonly urns: Urns;
  private readonly placer: Placer;
  private readonly home: Placement;
  known = NO_KNOWLEDGE;
  /** Without a reference to something declared later, there can be no cycle to look for. */
  private forwardReferences = false;

  constructor(
    private readonly graph: Graph,
    private readonly outputs: unknown,
    readonly context: ResolveContext,
    private readonly extensions: ResolveExtensions,
  ) {
    this.urns = new Urns(context.name, context.stack);
    this.placer = new Placer(this, this.urns, context.report.redactor);
    this.recorded = new RecordedEntries(context.inventory?.entries.values() ?? []);
    this.home = {
      ...context.defaultPlacement,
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
    await settleIdentities(drafts, context, this.extensions);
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
      if (draft?.traits.location === "state")
        return this.extensions
          .roles(draft)
          .storedProperties?.(this.context.inventory?.entries.get(draft.resolved?.key ?? ""));
      const live =
        draft?.identity && (await session?.connections.get(draft.placement.connectionKey).read(draft.identity));
      return draft?.identity && live
        ? observedProperties({ ...draft.resolved, identity: draft.identity, inputs: draft.inputs }, live, report)
        : undefined;
    };
    const resolveProviders = (): Promise<Draft[]> =>
      this.resolveWhere(isProvider, { ...NO_KNOWLEDGE, knownProperties });
    const entries = [...(this.context.inventory?.entries.values() ?? [])];
    let providers = await resolveProviders();
    if (entries.some(({ cluster }) => !session?.connections.forCluster(cluster))) {
      // A provider may be declared inside `apply`.
      const read: Reader = async (id) => (await knownProperties(id)) ?? unknownProperties();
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
      if (declaration.graph === this.graph)
        return new Draft(this.urns.of(declaration), declaration, this.extensions.roles(declaration), this.home);
      throw new DiagnosticError(
        "program",
        `It uses ${declaration.name}, a resource of another program.`,
        "Read that stack with a StackReference.",
      );
    });

  /**
   * Resolves the wanted declarations. Expansions and callbacks add declarations, so the loop goes on until there are
   * no new ones.
   */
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
      const known = deciding ? await this.known.knownProperties((target.mergedInto ?? target).id) : undefined;
      return known ?? memo(this.states, target, () => this.declaredProperties(target));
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

  isDeclared(urn: string): boolean {
    return this.graph.declarations.some((one) => this.urns.of(one) === urn);
  }

  private async declaredProperties(draft: Draft): Promise<Properties> {
    const { resolved, inputs, placement, needs } = draft;
    const resource = Object.assign({ body: draft.body, inputs, connectionKey: placement.connectionKey }, resolved);
    const isIndependent = [...needs.keys()].every(isProvider);
    return (
      this.extensions.roles(draft).declaredProperties?.(resource, this.context, isIndependent) ?? unknownProperties()
    );
  }

  private async work(draft: Draft): Promise<void> {
    const { declaration } = draft;
    const { redactor } = this.context.report;
    const { roles, resolveSteps } = this.extensions;
    const role = roles(declaration);

    await this.placer.place(draft);
    if (isGroupNode(declaration)) {
      await role.resolve?.(draft, {}, this);
      return void (draft.resolved = { inputs: NO_PROPERTIES, options: { deletion: {} } });
    }

    for (const step of resolveSteps) step.beforeInputs?.(draft, this);
    const isOnline = this.context.session !== undefined;
    const isDecided = ({ value }: Properties): boolean => !containsUnknown(role.decidingValues?.(value, { isOnline }));
    const inputs =
      plainInputs(draft, redactor) ??
      (await this.decide(draft, (scope) => evaluateInputs(draft, scope, redactor), isDecided));
    if (!isDecided(inputs)) throw draft.notYet();
    for (const step of resolveSteps) step.afterInputs?.(draft, inputs.value, this);

    // The name comes before the options, so that a mistake in those is reported under it.
    const naming = await role.resolve?.(draft, inputs.value, this);
    draft.resolved = Object.assign(
      { inputs, options: { deletion: {} }, secretOutputs: secretOutputPaths(declaration) },
      naming,
    );
    noteNames(draft, redactor);
    const { options, tests } = resolveOptions(declaration.options, inputs.value, draft.placement);
    draft.amend({ options });
    draft.tests = tests;

    for (const step of resolveSteps) {
      // Most steps have nothing to do for most resources, and awaiting them all would slow a large stack down.
      const work = step.afterNaming?.(draft, this);
      if (work) await work;
    }
  }
}
