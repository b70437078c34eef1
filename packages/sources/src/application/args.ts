import type { Input } from "@keelson/core";

/** A test of any object, in the stack or not. */
export interface ApplicationCondition {
  kind: Input<string>;
  name: Input<string>;
  /** @default the kind's preferred version */
  apiVersion?: Input<string>;
  /** @default the application's `defaultNamespace` */
  namespace?: Input<string>;
  /** The path to test, such as `$.status.loadBalancer.ingress[0].ip`. */
  jsonPath: Input<string>;
  operator: "Equals" | "NotEquals" | "Empty" | "NotEmpty";
  /** What `Equals` and `NotEquals` compare with. */
  value?: unknown;
  /** Whether `value` is text, or JSON to be compared as data. @default "String" */
  valueType?: "String" | "Json";
  /** Tests and returns the first match, not the list of all. @default true */
  firstMatch?: boolean;
  /** How long to wait, in seconds. @default the run's timeout */
  timeout?: number;
  /** When the condition is awaited. @default "Create/Update" */
  stage?: "Create/Update" | "Delete";
}

/** The arguments of `ClusterApplication`. */
export interface ClusterApplicationArgs {
  /** The manifests. */
  yamlContent: Input<string>;
  /** The name of a kubeconfig context or cluster. @default the stack's cluster */
  clusterId?: Input<string>;
  /** `Normal` refuses objects that exist. `Apply` updates them, and later deletes only those it created. @default "Normal" */
  creationMode?: Input<"Normal" | "Apply">;
  /** The namespace for objects that name no namespace. It is created if it is missing. @default "default" */
  defaultNamespace?: Input<string>;
  /** Deletes `defaultNamespace` with the application, if the stack created it. @default false */
  defaultNamespaceDeletion?: Input<boolean>;
  /** With `Delete`, the manifests are applied only when this resource is deleted. @default "All" */
  stage?: Input<"All" | "Delete">;
  /** `Strict` also validates the objects and `waitUntil` before any write. @default "Strict" */
  validationMode?: Input<"Basic" | "Strict">;
  /** `EnsureAdminRoleAndBinding` gives the current user full permissions in `defaultNamespace`. @default "None" */
  rolePolicy?: Input<"None" | "EnsureAdminRoleAndBinding">;
  /** Conditions that must all hold. */
  waitUntil?: Input<Input<ApplicationCondition>[]>;
}
