import { HOME, identityKey } from "../src/model/identity";
import { Owner } from "../src/model/owner";
import { makeStep } from "../src/model/steps";

export const owner = new Owner("state", "app", "default");

const VERSIONS = { StatefulSet: "apps/v1", Deployment: "apps/v1", Widget: "example.com/v1" };

/** `Kind/namespace/name` or `Kind/name`, as a live object whose UID is its name. */
export function object(target: string, fields: any = {}): any {
  const [kind, ...rest] = target.split("/");
  const metadata = { name: rest.at(-1), namespace: rest.at(-2), uid: rest.at(-1), ...fields.metadata };
  return { apiVersion: VERSIONS[kind] ?? "v1", kind, ...fields, metadata };
}

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({
  metadata: { ownerReferences: [{ apiVersion, kind, name, uid }] },
});

const identify = ({ apiVersion, kind, metadata: { name, namespace } }: any) => ({
  cluster: HOME,
  apiVersion,
  kind,
  namespace,
  name,
});

export const urn = (name: string, type = "T") => `urn:pulumi:default::app::${type}::${name}`;

export function entry(live: any, fields: object = {}): any {
  const identity = identify(live);
  return {
    ...identity,
    tag: "object",
    key: identityKey(identity),
    urn: urn(identity.name),
    uid: live.metadata.uid,
    after: [],
    deletion: {},
    ...fields,
  };
}

export function node(id: number, live: any, fields: object = {}): any {
  const { key, urn: own, name } = entry(live);
  const body = { role: "object", apiVersion: live.apiVersion, kind: live.kind };
  const resolved = {
    inputs: { value: live, secrets: [] },
    options: { deletion: {} },
    connectionKey: HOME,
    identity: identify(live),
    key,
  };
  return { id, status: "resolved", urn: own, title: name, body, aliases: [], needs: [], ...resolved, ...fields };
}

export function deletion(live: any, policy: object = {}): any {
  const own = entry(live, { deletion: policy });
  return {
    type: "delete",
    entry: own,
    steps: [makeStep("delete", own)],
    deletes: { connectionKey: HOME, identity: own, live },
  };
}

export function update(live: any, after: any = live): any {
  const own = node(0, live);
  return {
    type: "update",
    node: own,
    entry: entry(live),
    live,
    after,
    steps: [makeStep(after === live ? "same" : "update", own)],
  };
}

export function replacement(live: any): any {
  const own = node(0, live);
  return { ...update(live), type: "replace", steps: [makeStep("replace", own)], deletes: deletion(live).deletes };
}

export function plan(parts: object): any {
  return {
    command: "up",
    isRollback: false,
    targeted: false,
    actions: [],
    removals: [],
    pending: [],
    untouched: [],
    outputs: undefined,
    ...parts,
  };
}
