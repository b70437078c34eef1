import type { Body } from "@keelson/core";
import type { Node } from "../resolve/node";
import { absentRole } from "./absent";
import { inertRole } from "./inert";
import { objectRole } from "./object";
import { patchRole } from "./patch";
import { readRole } from "./read";
import type { Role } from "./role";
import { stackReferenceRole } from "./stack-reference";

export const ROLES = {
  component: inertRole,
  deferred: inertRole,
  provider: inertRole,
  object: objectRole,
  patch: patchRole,
  read: readRole,
  absent: absentRole,
  "stack-reference": stackReferenceRole,
} as Record<Body["role"], Role>;

export function roleOf(node: Node): Role {
  return ROLES[node.body.role];
}
