import { createHmac, randomBytes } from "node:crypto";
import type { KubeObject } from "@keelson/cluster";
import { type Fields, getPath, isRecord, mapFields, mapLeaves } from "@keelson/core";

/** The annotation in which a copied CRD keeps its conversion webhook, which is out of the sandbox's reach. */
const CONVERSION = "keelson/rehearsed-conversion";

/** Pairs of a real value and its substitute. */
class Pairs {
  readonly toCopy = new Map<unknown, string>();
  readonly toReal = new Map<unknown, string>();

  add(real: string, copy: string): string {
    this.toCopy.set(real, copy);
    this.toReal.set(copy, real);
    return copy;
  }
}

function isJson(bytes: Buffer): boolean {
  try {
    return isRecord(JSON.parse(bytes.toString()));
  } catch {
    return false;
  }
}

/**
 * What differs between a cluster and its copy: UIDs, Services' addresses, and the values of Secrets, which stay in this
 * process. The engine sees only the real ones, so it plans as it would for the cluster.
 */
export class Translation {
  private readonly uids = new Pairs();
  private readonly addresses = new Pairs();
  private readonly secrets = new Pairs();
  private readonly key = randomBytes(32);

  pairUids(real: string | undefined, copy: string | undefined): void {
    if (real && copy) this.uids.add(real, copy);
  }

  hasCopy(uid: string): boolean {
    return this.uids.toCopy.has(uid);
  }

  toCopy<T>(value: T): T {
    const object = mapLeaves(value, (leaf) => this.uids.toCopy.get(leaf) ?? leaf) as KubeObject;
    const { apiVersion, kind } = (object ?? {}) as Partial<KubeObject>;
    if (apiVersion === "v1" && kind === "Secret") this.mapSecret(object, (text) => this.substitute(text));
    if (apiVersion === "v1" && kind === "Service")
      this.mapAddresses(object, (ip) => this.addresses.toCopy.get(ip) ?? this.newAddress(ip));
    if (kind === "CustomResourceDefinition" && getPath(object, ["spec", "conversion", "strategy"]) === "Webhook") {
      const spec = object.spec as Fields;
      object.metadata.annotations = { ...object.metadata.annotations, [CONVERSION]: JSON.stringify(spec.conversion) };
      spec.conversion = { strategy: "None" };
    }
    return object as T;
  }

  readonly toReal = (copy: KubeObject): KubeObject => {
    const object = mapLeaves(copy, (leaf) => this.uids.toReal.get(leaf) ?? leaf) as KubeObject;
    if (object.kind === "Secret") this.mapSecret(object, (text) => this.secrets.toReal.get(text) ?? text);
    if (object.kind === "Service") this.mapAddresses(object, (ip) => this.addresses.toReal.get(ip) ?? ip);
    const { [CONVERSION]: conversion, ...annotations } = object.metadata?.annotations ?? {};
    if (conversion && isRecord(object.spec)) {
      object.spec.conversion = JSON.parse(conversion);
      object.metadata.annotations = annotations;
    }
    return object;
  };

  private mapSecret(secret: KubeObject, change: (base64: string) => string): void {
    if (isRecord(secret.data))
      secret.data = mapFields(secret.data, (text) => (typeof text === "string" ? change(text) : text));
  }

  /**
   * A substitute for a Secret's value. It has the same length, and is JSON if the value is, so that the server judges
   * both alike. Invalid base64 is kept, since the server refuses it without storing it.
   */
  private substitute(base64: string): string {
    if (!/^[A-Za-z0-9+/\r\n]+={0,2}\s*$/.test(base64)) return base64;
    const bytes = Buffer.from(base64, "base64");
    const digest = createHmac("sha256", this.key).update(bytes).digest("hex").slice(0, 16);
    const text = (isJson(bytes) ? `{"auths":{},"standIn":"${digest}"}` : `stand-in-${digest}`).padEnd(bytes.length);
    return this.secrets.add(bytes.toString("base64"), Buffer.from(text).toString("base64"));
  }

  private mapAddresses({ spec }: KubeObject, change: (ip: string) => string): void {
    if (!isRecord(spec)) return;
    const mapped = (ip: unknown): unknown => (typeof ip === "string" && /^\d+(\.\d+){3}$/.test(ip) ? change(ip) : ip);
    if (spec.clusterIP) spec.clusterIP = mapped(spec.clusterIP);
    if (Array.isArray(spec.clusterIPs)) spec.clusterIPs = spec.clusterIPs.map(mapped);
  }

  /** A substitute for a Service's address. The sandbox hands out its own addresses from the top of its range. */
  private newAddress(real: string): string {
    const number = this.addresses.toCopy.size + 2;
    return this.addresses.add(real, `127.96.${number >> 8}.${number & 255}`);
  }
}
