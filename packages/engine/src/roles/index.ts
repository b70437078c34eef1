import { noAction } from "../model/actions";
import { DiagnosticError } from "../model/errors";
import { type NodeBody, roleName } from "../model/nodes";
import type { Role, Roles } from "../pipeline/role";
import { absentRole } from "./absent";
import { deferredRole } from "./deferred";
import { fileRole } from "./file";
import { helmRecordsRole } from "./helm-records";
import { hooksRole } from "./hooks";
import { nodeStateRole } from "./node-state";
import { objectRole } from "./object";
import { onDeleteRole } from "./on-delete";
import { patchRole } from "./patch";
import { providerRole } from "./provider";
import { readRole } from "./read";
import { releaseRole } from "./release";
import { skippedRole } from "./skipped";
import { stackReferenceRole } from "./stack-reference";
import { valueRole } from "./value";
import { waitRole } from "./wait";

const ROLES: Record<NodeBody["role"], Role> = {
  absent: absentRole,
  component: { location: "none", plan: (node) => noAction(node) },
  deferred: deferredRole,
  file: fileRole,
  "helm-records": helmRecordsRole,
  hooks: hooksRole,
  "node-state": nodeStateRole,
  object: objectRole,
  "on-delete": onDeleteRole,
  patch: patchRole,
  provider: providerRole,
  read: readRole,
  release: releaseRole,
  skipped: skippedRole,
  "stack-reference": stackReferenceRole,
  value: valueRole,
  wait: waitRole,
};

/** The role of what a newer Keelson has stored. Such a resource is left as it is, and can't be removed. */
const UNKNOWN_ROLE: Role = {
  plan: (node) => noAction(node),
  planRemoval({ tag }) {
    throw new DiagnosticError("newer-format", `It was recorded by a newer Keelson, as "${tag}".`, "Upgrade Keelson.");
  },
};

const byName = new Map<string, Role>(Object.entries(ROLES));

export const roles: Roles = (subject) => byName.get(roleName(subject)) ?? UNKNOWN_ROLE;
