import {
  type Callback,
  type Declaration,
  type Evaluated,
  type Fields,
  type Graph,
  type ReadinessRule,
  type Scope,
  UNKNOWN,
  type WaitUntil,
  evaluate,
  formatLocation,
  getDeclaration,
  isPartial,
  isRecord,
  isUnknown,
  mapLeaves,
  snapshot,
} from "@keelson/core";
import { toJson } from "../../manifests/json";
import {
  type Edge,
  type NodeId,
  NotYet,
  type Properties,
  type ResolvedNode,
  type StackOutputs,
  type Strength,
} from "../../model/nodes";
import type { Report } from "../../session/report";
import type { Draft } from "./draft";
import { type ValueSource, createScope, evaluateInputs, pathsContaining } from "./inputs";
import type { ProgramCode, Reader, WaitingCallback } from "./program";
import type { Urns } from "./urns";

/** A resource among the outputs is shown by its names, and code that a module exports is no output. */
function presentable(value: unknown, source: ValueSource): unknown {
  return mapLeaves(value, (leaf) => {
    const declaration = getDeclaration(leaf);
    if (!declaration) return typeof leaf === "function" ? undefined : leaf;
    const { urn, identity } = source.draftFor(declaration);
    if (!identity) return { urn };
    const { apiVersion, kind, name, namespace } = identity;
    return { urn, apiVersion, kind, metadata: { name, namespace } };
  });
}

/** What an Output of a resource that isn't planned yet gives, where that is no reason to wait. */
function lenient(scope: Scope): Scope {
  const unknown = (error: unknown): Evaluated => {
    if (error instanceof NotYet) return { value: UNKNOWN, secrets: [] };
    throw error;
  };
  return {
    ...scope,
    read: (resource, field) => scope.read(resource, field).catch(unknown),
    expanded: (resource) => scope.expanded(resource).catch((error: unknown) => (unknown(error), false)),
  };
}

/** The code of a program that was run in this process. */
export class GraphCode implements ProgramCode {
  private readonly declarations: number;

  constructor(
    private readonly graph: Graph,
    private readonly stackOutputs: unknown,
    private readonly draftFor: (declaration: Declaration) => Draft,
    private readonly urns: Urns,
    private readonly report: Report,
  ) {
    this.declarations = graph.declarations.length;
  }

  get readinessRules(): ReadonlyMap<string, ReadinessRule> {
    return this.graph.readinessRules;
  }

  hasGrown(): boolean {
    return this.graph.declarations.slice(this.declarations).some(({ withdrawn }) => !withdrawn);
  }

  tests({ id, options }: ResolvedNode): readonly WaitUntil[] | undefined {
    return this.draft(id)?.tests ?? options.waitUntil;
  }

  async inputs(node: ResolvedNode, read: Reader): Promise<Properties> {
    const draft = this.draft(node.id);
    return draft?.dynamic ? evaluateInputs(draft, this.scope(read), this.report.redactor) : node.inputs;
  }

  async outputs(read: Reader): Promise<StackOutputs | undefined> {
    try {
      const { value, ...marked } = await evaluate(snapshot(this.stackOutputs ?? {}), lenient(this.scope(read)));
      if (isUnknown(value)) return undefined;
      const json = toJson(presentable(value, this.source(read)));
      const secrets = [...marked.secrets, ...pathsContaining(json, this.graph.decryptedTexts)];
      const partial = Object.entries(isRecord(value) ? value : { default: value }).flatMap(([name, output]) =>
        isPartial(output) ? [name] : [],
      );
      return isRecord(value)
        ? { value: json as Fields, secrets, partial }
        : { value: { default: json }, secrets: secrets.map((path) => ["default", ...path]), partial };
    } catch (error) {
      this.report.fail(error, { title: "The stack's outputs" });
      return undefined;
    }
  }

  async runCallbacks(read: Reader): Promise<WaitingCallback[]> {
    const waiting = new Map<Callback, WaitingCallback>();
    const run = async (callback: Callback): Promise<void> => {
      if (callback.consumed && (callback.ran || !callback.mayDeclare)) return;
      const [reads, incomplete] = [new Set<NodeId>(), new Map<NodeId, Edge>()];
      const onIncomplete = ({ id }: Draft, until: Strength): void => void incomplete.set(id, { id, until });
      const noting: Reader = (id, until) => {
        reads.add(id);
        return read(id, until).catch((error: unknown) => {
          if (error instanceof NotYet) incomplete.set(id, { id, until });
          throw error;
        });
      };
      const scope = lenient(this.scope(noting, onIncomplete));
      await evaluate(callback.source, scope).catch(() => {});
      const result = await evaluate(callback.result, scope).catch((error: unknown) => {
        // A callback's failure is reported through the callback that is derived from it, unless `recover` handles
        // it.
        if (!callback.consumed) this.report.fail(error, { title: "An apply() callback" });
      });
      const lacksSecret = result !== undefined && this.graph.standIns.length > 0;
      if (callback.ran || !callback.mayDeclare || (incomplete.size === 0 && !lacksSecret)) return;
      const location = callback.location();
      const title = `The apply() callback${location ? ` at ${formatLocation(location)}` : ""}`;
      waiting.set(callback, {
        urn: this.urns.forCallback(callback),
        title,
        reads: [...reads],
        waitsFor: [...incomplete.values()],
      });
    };
    // Callbacks add callbacks.
    for (let done = 0; done < this.graph.callbacks.length;) {
      const batch = this.graph.callbacks.slice(done);
      done += batch.length;
      await Promise.all(batch.map(run));
    }
    return this.graph.callbacks.flatMap((callback) => (callback.ran ? [] : (waiting.get(callback) ?? [])));
  }

  private draft(id: NodeId): Draft | undefined {
    const declaration = this.graph.declarations[id];
    return declaration && this.draftFor(declaration);
  }

  private source(read: Reader): ValueSource {
    return {
      draftFor: (declaration) => this.draftFor(declaration).mergedInto ?? this.draftFor(declaration),
      state: ({ id }, until) => read(id, until),
    };
  }

  private scope(read: Reader, onIncomplete?: ValueSource["onIncomplete"]): Scope {
    const scope = createScope(Object.assign(this.source(read), { onIncomplete }), this.report.redactor);
    const expanded = async (declaration: Declaration): Promise<boolean> => {
      const { id, resolved } = this.draftFor(declaration);
      // Reading a chart that is pending, or has failed, throws.
      if (!resolved || id >= this.declarations) await read(id, "exists");
      return true;
    };
    return Object.assign(scope, { expanded });
  }
}
