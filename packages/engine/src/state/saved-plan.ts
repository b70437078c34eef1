import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { messageOf } from "@keelson/core";
import { canonical, keyedDigest } from "../digest";
import type { Op } from "../events";
import { listSome, titleOf } from "../identity";
import type { Plan } from "../plan/plan";
import { spellingsOf } from "../run/redactor";
import { Refusal } from "../run/report";
import { FORMAT, checkFormat } from "./document-store";

/** It holds no values at all, only digests, under a key that stays in the cluster. */
export interface SavedPlan {
  format: number;
  /** `<state namespace>/<name>/<stack>`. */
  owner: string;
  context: string;
  /** Tells whether the key, and so the cluster and the inventory, are still the same. */
  origin: string;
  salt: string;
  created: string;
  steps: { key: string; object: string; op: Op; declared: string; seen: string }[];
}

async function describe({ planner, nodes, removals }: Plan, salt: string): Promise<SavedPlan> {
  const { session, inventory, program } = planner;
  const { home } = session.sites;
  // Before the first `up` there is no inventory, and so no key of its own.
  const key = inventory.existed
    ? inventory.facts.digestKey
    : ((await session.sites.uidOf(home.cluster)) ?? home.cluster.target.server);
  const digest = keyedDigest(key + salt);
  // What was generated for the preview is not what `up` will generate.
  const fresh = program.nodes.flatMap(({ generated }) => generated?.fresh ?? []).flatMap(spellingsOf);
  const stable = (value: unknown): string =>
    digest(fresh.reduce((text, secret) => text.replaceAll(secret, ""), canonical(value)));

  const steps = [...nodes, ...removals].flatMap(([about, { steps, basis }]) =>
    steps.map((step, index) => ({
      key: `${about.key ?? about.urn}${index ? `#${index}` : ""}`,
      object: titleOf(step),
      op: step.op,
      declared: stable(
        "tag" in about ? undefined : [nodes.get(about)!.inputs ?? about.inputs.value, about.policy.deletion],
      ),
      seen: step.op === "same" ? "" : stable(basis),
    })),
  );
  const { context } = home.cluster.target;
  return {
    format: FORMAT,
    owner: session.owner.id,
    context,
    origin: digest("origin"),
    salt,
    created: new Date().toISOString(),
    steps,
  };
}

export async function savePlan(plan: Plan, file: string): Promise<void> {
  const text = `${JSON.stringify(await describe(plan, randomBytes(12).toString("base64url")), undefined, 2)}\n`;
  await writeFile(file, text).catch((error: unknown) => {
    throw new Refusal(`The plan can't be saved to ${file}: ${messageOf(error)}`);
  });
}

export async function readSavedPlan(file: string): Promise<SavedPlan> {
  const notAPlan = (cause: string): Refusal =>
    new Refusal(`${file} is not a saved plan: ${cause}. Make one with preview --save-plan.`);
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    throw notAPlan(messageOf(error));
  });
  let saved: Partial<SavedPlan> | null;
  try {
    saved = JSON.parse(text.replace(/^\ufeff/, "")) as Partial<SavedPlan> | null;
  } catch {
    throw notAPlan("it is not JSON");
  }
  if (saved?.format === undefined) throw notAPlan("it names no format");
  checkFormat(saved.format, `The saved plan ${file}`);
  if (
    !Array.isArray(saved.steps) ||
    !saved.steps.every((step) => typeof step?.key === "string") ||
    typeof saved.salt !== "string"
  )
    throw notAPlan("it lacks its steps");
  return saved as SavedPlan;
}

/** Refuses a plan that is not the one that was reviewed, naming what has changed. */
export async function checkAgainstSaved(plan: Plan, saved: SavedPlan): Promise<void> {
  const now = await describe(plan, saved.salt);
  const refuse = (cause: string): never => {
    throw new Refusal(
      `The saved plan no longer holds: ${cause}\nNothing was changed. Review a new one with preview --save-plan.`,
    );
  };
  if (saved.owner !== now.owner) refuse(`it was made for the stack ${saved.owner}, and this is ${now.owner}.`);
  if (saved.origin !== now.origin)
    refuse(
      `it was made on another cluster (context "${saved.context}"), or the stack has been deployed or destroyed since.`,
    );

  const before = new Map(saved.steps.map((step) => [step.key, step]));
  const differences = now.steps.flatMap(({ key, object, op, declared, seen }) => {
    const earlier = before.get(key);
    before.delete(key);
    if (!earlier) return [`${object} was not in it, and is now to be: ${op}`];
    if (earlier.declared !== declared) return [`${object} has changed in the program`];
    if (earlier.op !== op)
      return [`${object} has changed in the cluster: it was to be ${earlier.op}, and is now to be ${op}`];
    return earlier.seen === seen ? [] : [`${object} has changed in the cluster`];
  });
  differences.push(
    ...[...before.values()].map(({ object, op }) => `${object} was to be ${op}, and is no longer in the plan`),
  );
  if (differences.length > 0) refuse(listSome(differences, 25));
}
