import { createHash } from "node:crypto";
import { getField, mapLeaves, type LiveObject } from "@keelson/core";
import { makeDecoy } from "../source/secrets";
import { instrument, type RandomFunction } from "./instrument";

export interface Certificate {
  Cert: string;
  Key: string;
}

/** One call of a random function in a rendering. It is a stored format. */
export interface RandomCall {
  name: RandomFunction;
  /** The template and the text of the line. */
  site: string;
  /** A digest of the arguments. Absent for a result that was read from a deployed object. */
  args?: string | undefined;
  result: string | number | Certificate;
  /** The certificate of the authority that has signed the result. */
  issuer?: string | undefined;
}

/** Gives a call its result, or undefined to have Helm make one. `slot` tells the call from the rendering's others. */
export type Supplier = (
  call: Omit<RandomCall, "result">,
  slot: string,
  args: unknown[],
) => RandomCall["result"] | undefined;

export const isCertificate = (result: RandomCall["result"]): result is Certificate => typeof result === "object";

/** Whether a call's result is worth no more than another for the same arguments, as a hash or a server's certificate. */
export const isRenewable = ({ name }: Pick<RandomCall, "name">): boolean =>
  /SignedCert|^(bcrypt|htpasswd|encryptAES|now)$/.test(name);

/** The calls of a rendering by their slots. */
export function bySlot(calls: readonly RandomCall[]): Map<string, RandomCall> {
  const counts = new Map<string, number>();
  return new Map(calls.map((call) => [nextSlot(call, counts), call]));
}

function nextSlot({ name, site }: Pick<RandomCall, "name" | "site">, counts: Map<string, number>): string {
  const key = `${name} ${site}`;
  counts.set(key, (counts.get(key) ?? 0) + 1);
  return `${key} ${counts.get(key)}`;
}

/** Repeats the results of an earlier rendering of the same chart. */
export function repeating(calls: readonly RandomCall[]): Supplier {
  const earlier = bySlot(calls);
  return ({ args }, slot) => (earlier.get(slot)?.args === args ? earlier.get(slot)?.result : undefined);
}

/** The shift of the clock in a second rendering. It is more than a year, so that every part of a time differs. */
const LATER = ((9649 * 60 + 7) * 60 + 11.5) * 1000;

/** Gives each call another result than it had, so that none with few possible results repeats by chance. */
export function differingFrom(calls: readonly RandomCall[]): Supplier {
  const earlier = bySlot(calls);
  return ({ name }, slot, [least, limit]) => {
    const result = earlier.get(slot)?.result;
    if (name === "now") return new Date((Date.parse(String(result)) || Date.now()) + LATER).toISOString();
    if (typeof result === "number") return result + 1 < Number(limit) ? result + 1 : Number(least);
    return result === undefined ? undefined : (mapLeaves(result, makeDecoy) as RandomCall["result"]);
  };
}

interface Question {
  call?: [RandomFunction, string, ...unknown[]];
  result?: string;
  template?: string;
}

/** Answers an instrumented chart during one run of helm, and records its calls. */
export class CallRecorder {
  readonly calls: RandomCall[] = [];
  private readonly counts = new Map<string, number>();
  private open: Omit<RandomCall, "result"> | undefined;

  constructor(private readonly supply: Supplier) {}

  /** @param name the name in the chart's `lookup`, which holds its question */
  lookup(name: string): LiveObject {
    const answer = this.answer(JSON.parse(Buffer.from(name, "base64").toString()) as Question);
    return { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "answer" }, data: { answer } };
  }

  private answer({ call, result, template }: Question): string {
    if (template !== undefined) return instrument(template, "_tpl");
    if (call) {
      const [name, site, ...args] = call;
      const digest = createHash("sha256").update(JSON.stringify(args)).digest("base64url");
      this.open = { name, site, args: digest, issuer: getField(args[4], "Cert") as string | undefined };
      const supplied = this.supply(this.open, nextSlot(this.open, this.counts), args);
      if (supplied === undefined) return "";
      result = JSON.stringify([supplied]);
    }
    if (this.open && result) this.calls.push({ ...this.open, result: (JSON.parse(result) as [string])[0] });
    return result ?? "";
  }
}
