import { KeelsonError, type Fields, type OnDelete, type Resource, type Wait } from "@keelson/core";
import type { Manifest } from "../reader/manifests";
import { choice } from "../source/arguments";
import { declareAction, declareImplied, declareObject } from "../source/children";
import type { Loading } from "../source/loading";
import { fromText } from "../yaml/read";
import { declareAdminRole } from "./admin-role";
import { parseConditions } from "./conditions";

const builtIn = new Set(["default", "kube-system", "kube-public", "kube-node-lease"]);
const neverDeleted = new Set([...builtIn, "arms-prom"]);

const signature = {
  accepted: [
    "yamlContent",
    "clusterId",
    "creationMode",
    "defaultNamespace",
    "defaultNamespaceDeletion",
    "stage",
    "validationMode",
    "rolePolicy",
    "waitUntil",
  ],
  required: ["yamlContent"],
};

const namespaceName = ({ object }: Manifest): string | undefined =>
  object.apiVersion === "v1" && object.kind === "Namespace" ? object.metadata.name : undefined;

/** Declares an application's children. Gives its wait, if it has one. */
export async function expandApplication(loading: Loading): Promise<Resource | undefined> {
  const args = await loading.arguments<Fields>(signature, "newer");
  const { yamlContent, defaultNamespace: namespace = "default", defaultNamespaceDeletion = false } = args;
  if (typeof yamlContent !== "string") throw new KeelsonError("yamlContent must be a string.");
  if (typeof namespace !== "string" || !namespace) throw new KeelsonError("defaultNamespace must be a name.");
  if (typeof defaultNamespaceDeletion !== "boolean")
    throw new KeelsonError("defaultNamespaceDeletion must be true or false.");
  const createOnly = choice("creationMode", args.creationMode, ["Normal", "Apply"]) === "Normal";
  const atDeletion = choice("stage", args.stage, ["All", "Delete"]) === "Delete";
  const unchecked = choice("validationMode", args.validationMode, ["Strict", "Basic"]) === "Basic";
  const wantsRole = choice("rolePolicy", args.rolePolicy, ["None", "EnsureAdminRoleAndBinding"]) !== "None";
  const { onUp, onDelete } = parseConditions(args.waitUntil ?? [], namespace);
  const manifests = await fromText(loading, "yamlContent", yamlContent, `${loading.name}.yamlContent`);
  await loading.expansion.cluster?.version();

  const isKept = (name: string | undefined): true | undefined =>
    (name !== undefined && neverDeleted.has(name)) || (name === namespace && !defaultNamespaceDeletion) || undefined;
  const declare = (manifest: Manifest, dependsOn: Resource[]): Resource => {
    const retainOnDelete = isKept(namespaceName(manifest));
    // A namespace that an earlier deletion kept must not stand in the way of the next creation.
    const ifExists = createOnly && !retainOnDelete ? undefined : "borrow";
    return declareObject(loading, manifest, {
      namespace,
      options: { dependsOn, retainOnDelete },
      body: { ifExists, unchecked },
    });
  };

  const present = atDeletion ? [] : manifests;
  const ownNamespace = present.find((manifest) => namespaceName(manifest) === namespace);
  const before: Resource[] = [];
  if (ownNamespace) before.push(declare(ownNamespace, []));
  else if (!builtIn.has(namespace) && (!atDeletion || wantsRole || defaultNamespaceDeletion)) {
    const object = { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } };
    const placement = { options: { retainOnDelete: isKept(namespace) }, claims: defaultNamespaceDeletion };
    before.push(declareImplied(loading, object, placement));
  }
  if (wantsRole) before.push(...(await declareAdminRole(loading, namespace, [...before])));

  if (atDeletion || onDelete.length > 0) {
    const applied = atDeletion
      ? { manifests: manifests.map(({ object }) => object), createOnly, createNamespace: !builtIn.has(namespace) }
      : {};
    const action: OnDelete = { namespace, ...applied, conditions: onDelete, unchecked };
    // Deletion runs edges backwards, so the action's conditions are awaited once the objects have gone.
    before.push(declareAction(loading, { role: "on-delete" }, "on-delete", action, { dependsOn: [...before] }));
  }
  const objects = present.filter((manifest) => manifest !== ownNamespace).map((manifest) => declare(manifest, before));
  if (onUp.length === 0) return undefined;
  const wait: Wait = { conditions: onUp, unchecked };
  return declareAction(loading, { role: "wait" }, "waitUntil", wait, { dependsOn: [...before, ...objects] });
}
