import { type Declaration, groupKind as toGroupKind, isGroup, selfAndAncestors } from "@keelson/core";
import { findReferences } from "@keelson/schema";
import { NONE, groupBy, memo } from "../../model/collections";
import {
  type Edge,
  type Node,
  NotYet,
  type Strength,
  isCreatedOnlyIfAbsent,
  isDeferred,
  ownsObject,
} from "../../model/nodes";
import { orderBreakingCycles, reachableFrom } from "../../model/order";
import type { Report } from "../../session/report";
import { DeclaredObjects } from "./declared-objects";
import type { Draft } from "./draft";
import { cycleError } from "./program";

const WEBHOOKS = ["Mutating", "Validating"].map((kind) => `admissionregistration.k8s.io/${kind}WebhookConfiguration`);

const isPending = ({ error }: Draft): boolean => error instanceof NotYet;

/** In the program's own order, where the objects of a file or a chart stand in its place. */
function comesBefore(first: Declaration, second: Declaration): boolean {
  const place = (declaration: Declaration): number =>
    (selfAndAncestors(declaration).findLast(isDeferred) ?? declaration).index;
  return (place(first) - place(second) || first.index - second.index) < 0;
}

/** The edges of a whole program. */
class Linker {
  readonly edges = new Map<Draft, Map<Draft, Strength>>();
  /** By draft, the edges that only spare a false start. They give way where they would close a cycle. */
  private readonly optional = new Map<Draft, Set<Draft>>();
  private readonly byDeclaration: Map<Declaration | undefined, Draft>;
  private readonly members = new Map<Draft, Draft[]>();
  private readonly declared: DeclaredObjects<Draft>;

  constructor(
    private readonly drafts: readonly Draft[],
    private readonly report: Report,
  ) {
    this.byDeclaration = new Map(drafts.map((draft) => [draft.declaration, draft]));
    this.declared = new DeclaredObjects(drafts.filter(({ mergedInto }) => !mergedInto));
  }

  link(): Draft[] {
    for (const draft of this.drafts) this.addDeclaredEdges(draft);
    for (const draft of this.drafts) this.addImpliedEdges(draft);
    // Cycles are broken first, so that the webhooks are placed by the edges that remain.
    const order = this.inApplyOrder();
    return this.putWebhooksLast() ? this.inApplyOrder() : order;
  }

  private needs(draft: Draft): Map<Draft, Strength> {
    return memo(this.edges, draft, () => new Map());
  }

  private add(draft: Draft, target: Draft, strength: Strength): void {
    const [needs, other] = [this.needs(draft), target.mergedInto ?? target];
    if (needs.get(other) !== "ready") needs.set(other, strength);
  }

  /** A component stands for its descendants. A pending chart has none yet, and so stands for itself. */
  private groupMembers(group: Draft): Draft[] {
    return memo(this.members, group, () =>
      [...reachableFrom([group.declaration], ({ children }) => children)]
        .flatMap((declaration) => this.byDeclaration.get(declaration) ?? [])
        .filter((draft) => !isGroup(draft.body) || (isDeferred(draft) && isPending(draft))),
    );
  }

  /** Adds the edges that a resource or one of its ancestors declares. */
  private addDeclaredEdges(draft: Draft): void {
    const { declaration } = draft;
    for (const [target, strength] of draft.needs) {
      // Depending on one's own component means depending on the siblings that came before.
      const own = isGroup(target.body) && selfAndAncestors(declaration).includes(target.declaration);
      for (const member of isGroup(target.body) ? this.groupMembers(target) : [target]) {
        if (!own || comesBefore(member.declaration, declaration)) this.add(draft, member, strength);
      }
    }
    const parent = this.byDeclaration.get(declaration.parent);
    if (parent && isGroup(parent.body)) {
      for (const [target, strength] of this.needs(parent)) this.add(draft, target, strength);
      // A release may need an object in the very namespace that it creates.
      if (isCreatedOnlyIfAbsent(draft)) this.optional.set(draft, new Set(this.needs(draft).keys()));
    } else if (parent) this.add(draft, parent, "exists");
  }

  /**
   * Adds a resource's edges to its namespace, its CRD, the object that it patches or reads, and the objects that it
   * names.
   */
  private addImpliedEdges(draft: Draft): void {
    const { identity, traits, inputs } = draft;
    if (!identity || traits.isStandalone) return;
    const namespace = this.declared.namespace(identity);
    const definition = this.declared.definition(identity);
    const owner = ownsObject(draft) ? undefined : this.declared.object(identity);
    if (namespace) this.add(draft, namespace, "exists");
    if (definition) this.add(draft, definition, "ready");
    if (owner) this.add(draft, owner, "exists");
    for (const reference of traits.arguments === "manifest" ? findReferences(identity, inputs.value) : []) {
      const target = this.declared.referenced(reference, identity);
      if (!target || target === draft) continue;
      if (!this.needs(draft).has(target)) memo(this.optional, draft, () => new Set()).add(target);
      this.add(draft, target, reference.isSource ? "ready" : "exists");
    }
  }

  /**
   * A webhook whose server is not up yet would refuse the very objects that bring it up, so it comes last, and after
   * what is pending. Returns whether there is one.
   */
  private putWebhooksLast(): boolean {
    const objects = this.drafts.filter((draft) => ownsObject(draft) && !draft.mergedInto);
    const webhooks = objects.filter(({ identity }) => identity && WEBHOOKS.includes(toGroupKind(identity)));
    if (webhooks.length === 0) return false;
    const dependents = groupBy(
      this.drafts.flatMap((draft) => [...this.needs(draft).keys()].map((need) => ({ need, draft }))),
      ({ need }) => need,
    );
    const later = reachableFrom(webhooks, (need) => dependents.get(need)?.map(({ draft }) => draft) ?? []);
    const earlier = [...objects.filter(({ identity }) => identity), ...this.drafts.filter(isPending)].filter(
      (one) => !later.has(one),
    );
    for (const webhook of webhooks) {
      for (const other of earlier)
        if (other.placement.cluster === webhook.placement.cluster) this.add(webhook, other, "exists");
    }
    return true;
  }

  private inApplyOrder(): Draft[] {
    return orderBreakingCycles(
      this.drafts,
      (draft) => this.edges.get(draft)?.keys() ?? NONE,
      (_from, first, cycle) => {
        const edges = cycle.map((draft, index) => [draft, cycle[index + 1] ?? first] as const);
        const weak = edges.find(([draft, next]) => this.optional.get(draft)?.has(next));
        if (!weak) throw cycleError(cycle, this.report);
        this.needs(weak[0]).delete(weak[1]);
      },
    );
  }
}

function toNode(draft: Draft, needs: readonly Edge[], report: Report): Node {
  const { id, urn, title, body, declaration, component, aliases, callback, resolved, error, placement } = draft;
  const parent = declaration.parent?.index;
  if (error || !resolved) {
    const declared = { id, urn, title, body, parent, component, aliases, needs, callback };
    if (error instanceof NotYet) return { ...declared, status: "pending", waitsFor: error.waitsFor };
    return {
      ...declared,
      status: "failed",
      issues: report.issues(error),
      identity: resolved?.identity,
      key: resolved?.key,
    };
  }
  const { connectionKey, routed } = placement;
  const deletedWith = draft.deletedWith?.resolved?.key;
  return Object.assign(
    {
      id,
      urn,
      title,
      body,
      parent,
      component,
      aliases,
      needs,
      callback,
      status: "resolved",
      connectionKey,
      routed,
      deletedWith,
    } as const,
    resolved,
  );
}

/** Completes the edges of a program's drafts, which come in the order of declaration, and returns its nodes in apply order. */
export function link(drafts: readonly Draft[], report: Report): Node[] {
  const linker = new Linker(drafts, report);
  const edgesFrom = (draft: Draft): readonly Edge[] => {
    const edges = linker.edges.get(draft);
    return edges ? Array.from(edges, ([{ id }, until]) => ({ id, until })) : NONE;
  };
  return linker
    .link()
    .filter(({ mergedInto }) => !mergedInto)
    .map((draft) => toNode(draft, edgesFrom(draft), report));
}
