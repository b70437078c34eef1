import type { Fields, Path } from "@keelson/data";
import type { SourceLocation } from "./source-location";

/** A resource as policies see it. */
export interface PolicySubject {
  /** Pulumi's token, such as `kubernetes:apps/v1:Deployment`. */
  type: string;
  /** Its logical name. */
  name: string;
  urn: string;
  /** Its arguments. For an object: its manifest, with its name and namespace. Parts of it may be `UNKNOWN`. */
  props: Fields;
  /** The object that it is or acts on. */
  object?: { kind: string; namespace?: string | undefined; name: string } | undefined;
  /** Whether the value at a path is a secret. */
  isSecret(path: Path): boolean;
  options: {
    protect?: boolean | undefined;
    ignoreChanges?: string[] | undefined;
    deleteBeforeReplace?: boolean | undefined;
    aliases?: readonly string[];
    /** In milliseconds. */
    timeouts?: { create?: number | undefined; update?: number | undefined; delete?: number | undefined };
    additionalSecretOutputs?: string[] | undefined;
  };
  /** By URN. */
  parent?: string | undefined;
  dependencies: string[];
  location?: SourceLocation | undefined;
}

/** What a policy has to say. */
export interface PolicyFinding {
  severity: "error" | "warning";
  /** `policy` is a violation, `policy-exempt` one that is excused, and `policy-unknown` a policy that couldn't run yet. */
  code: "policy" | "policy-exempt" | "policy-unknown" | "policy-failed" | "policy-remediated" | "unused-exemption";
  /** `pack/policy`. */
  policy: string;
  message: string;
  hint?: string | undefined;
  subject?: PolicySubject | undefined;
  path?: Path | undefined;
}

/** The policies of a run: the contract between the engine and the package that runs them. */
export interface Policies {
  /** The arguments as the policies that remediate leave them, and those policies. Undefined if none does. */
  remediate?: ((subject: PolicySubject) => Promise<{ props: Fields; by: string[] }>) | undefined;
  checkResource(subject: PolicySubject): Promise<PolicyFinding[]>;
  checkStack(subjects: readonly PolicySubject[]): Promise<PolicyFinding[]>;
  /** Says of each policy on the whole stack that it has to wait. */
  skipStack(): PolicyFinding[];
  /** The exemptions that name none of these. */
  checkExemptions(subjects: readonly PolicySubject[]): PolicyFinding[];
}
