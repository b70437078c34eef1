import type { Body } from "@keelson/core";
import type { Node } from "../resolve/node";
import { absentRole } from "./absent";
import { hooksRole } from "./hooks";
import { inertRole } from "./inert";
import { nodeStateRole } from "./node-state";
import { onDeleteRole } from "./on-delete";
import { patchRole } from "./patch";
import { readRole } from "./read";
import type { Role } from "./role";
import { sharingObjectRole } from "./shared";
import { stackReferenceRole } from "./stack-reference";
import { waitRole } from "./wait";

export const ROLES: Record<Body["role"], Role> = {
  component: inertRole,
  deferred: inertRole,
  provider: inertRole,
  object: sharingObjectRole,
  patch: patchRole,
  read: readRole,
  absent: absentRole,
  "stack-reference": stackReferenceRole,
  "node-state": nodeStateRole,
  wait: waitRole,
  hooks: hooksRole,
  "on-delete": onDeleteRole,
};

export function roleOf(node: Node): Role {
  return ROLES[node.body.role];
}
