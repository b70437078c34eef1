import { getField } from "@keelson/core";
import type { DeletionTarget } from "../../model/actions";
import { type Contract, keysMeantBy } from "../../model/contract";
import { type Issue, option } from "../../model/errors";
import { HOME, formatTitle, identityKey, listSome } from "../../model/identity";
import type { Plan } from "../../model/plan";
import type { PlanContext } from "../../pipeline/plan/context";
import { unless } from "../../refusals/answers";
import { KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";
import { STATE_LABEL } from "../../state/state-secrets";
import { READER_LABEL, decodeReader } from "../../state/summary";

/** What a plan takes away from other stacks. */
export interface Withdrawn {
  /** The ids by which others may know the stack. */
  ids: readonly string[];
  /** Whether the stack itself goes. */
  isWhole: boolean;
  outputs: readonly string[];
  objects: readonly DeletionTarget[];
}

/** A stack that relies on what a plan takes away, with those things in words. */
export interface Reader {
  id: string;
  reliesOn: string[];
}

export function listWithdrawn(
  plan: Plan,
  { inventory, session }: Pick<PlanContext, "inventory" | "session">,
): Withdrawn {
  const isWhole = plan.command === "destroy" && !plan.targeted;
  const { outputs, formerIds = [] } = inventory.facts;
  const isRemoved = (name: string): boolean =>
    isWhole || (plan.outputs !== undefined && getField(plan.outputs.value, name) === undefined);
  return {
    ids: [session.owner.id, ...formerIds],
    isWhole: isWhole && inventory.existed,
    outputs: Object.keys(outputs.value).filter(isRemoved),
    objects: [
      ...plan.removals.flatMap(({ deletes }) => deletes ?? []),
      // An absence deletes its object for good too.
      ...plan.actions.flatMap(({ deletes, desired }) => (deletes && !desired ? [deletes] : [])),
    ],
  };
}

/** What a contract has of the things that go, in words. */
export function findBroken({ reads, uses }: Contract, withdrawn: Withdrawn): string[] {
  const own = reads.filter(({ cluster, source }) => cluster === HOME && withdrawn.ids.includes(source));
  const outputs = withdrawn.outputs.filter((name) => own.some((read) => getField(read.outputs, name) !== undefined));
  const used = new Set(uses.flatMap(keysMeantBy));
  const objects = withdrawn.objects.filter(({ identity }) => used.has(identityKey(identity)));
  return [
    ...outputs.map((name) => `the output ${name}`),
    ...(withdrawn.isWhole && own.length > 0 && outputs.length === 0 ? ["the stack"] : []),
    ...objects.map(({ identity }) => formatTitle(identity)),
  ];
}

/** The stored contracts of the cluster's other stacks, by id. `isComplete` is false if this user may not look everywhere. */
export async function listContracts(
  session: Session,
): Promise<{ contracts: Map<string, Contract>; isComplete: boolean }> {
  const { connections, owner, signal } = session;
  const list = (namespace?: string) =>
    connections.home.cluster
      .list({ resource: KNOWN.configMaps, namespace, labelSelector: READER_LABEL }, { signal })
      .catch(unless(403));
  const everywhere = await list();
  const found = everywhere ?? (await list(owner.stateNamespace)) ?? [];
  const others = found.filter(
    ({ metadata }) => metadata.name !== owner.stateName || metadata.labels?.[STATE_LABEL] === "contract",
  );
  const contracts = new Map(others.map(decodeReader).map((reader) => [reader.owner, reader]));
  return { contracts, isComplete: everywhere !== undefined };
}

/**
 * Finds the stacks that rely on what goes.
 * @returns `stored`: by their stored contracts; `planned`: once the other stacks of this run have been deployed
 */
export async function findReaders(
  withdrawn: Withdrawn,
  session: Session,
): Promise<{ stored: Reader[]; planned: Reader[]; isComplete: boolean }> {
  if (!withdrawn.isWhole && withdrawn.outputs.length + withdrawn.objects.length === 0)
    return { stored: [], planned: [], isComplete: true };
  const { contracts, isComplete } = await listContracts(session);
  const among = (all: Map<string, Contract>): Reader[] =>
    [...all]
      .map(([id, contract]) => ({ id, reliesOn: findBroken(contract, withdrawn) }))
      .filter(({ reliesOn }) => reliesOn.length > 0);
  const planned = new Map([...contracts, ...Object.entries(session.upstream?.data.contracts ?? {})]);
  return { stored: among(contracts), planned: among(planned), isComplete };
}

/** Refuses a plan that takes away what another stack relies on. */
export function judgeReaders(
  { planned, isComplete }: Awaited<ReturnType<typeof findReaders>>,
  { isWhole, outputs, objects }: Withdrawn,
  { options, owner }: Session,
): Issue[] {
  if (planned.length > 0) {
    const list = listSome(
      planned.map(({ id, reliesOn }) => `${id}: ${reliesOn.join(", ")}`),
      25,
    );
    const message = `Other stacks rely on ${isWhole ? "this stack" : "what this plan removes"}:${list}`;
    const first = isWhole
      ? "Destroy or change those first"
      : "Deploy those without it first, or all together with --all";
    return options.ignoreReaders
      ? [{ severity: "warning", code: "readers", message }]
      : [
          {
            severity: "error",
            code: "readers",
            message,
            hint: `\n${first}. To break them, pass ${option("ignoreReaders")}.`,
          },
        ];
  }
  if (isComplete || (outputs.length === 0 && objects.every(({ identity }) => identity.namespace))) return [];
  const message = `This user may not list ConfigMaps in all namespaces, so it is not checked whether a stack whose state is outside ${owner.stateNamespace} relies on what goes.`;
  return [{ severity: "warning", code: "unchecked", message }];
}
