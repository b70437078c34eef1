import type { Fields, Path } from "@keelson/data";
import type { SourceLocation } from "./source-location";

/** A resource as policies see it. */
export interface PolicySubject {
  /** Pulumi's token, such as `kubernetes:apps/v1:Deployment`. */
  type: string;
  /** The resource's logical name. */
  name: string;
  urn: string;
  /** The resource's arguments or, for an object, its manifest with name and namespace. Parts may be `UNKNOWN`. */
  props: Fields;
  /** The object that the resource is or acts on. */
  object?: { kind: string; namespace?: string | undefined; name: string } | undefined;
  /** Whether the value at a path is a secret. */
  isSecret(path: Path): boolean;
  options: {
    protect?: boolean | undefined;
    ignoreChanges?: string[] | undefined;
    deleteBeforeReplace?: boolean | undefined;
    aliases?: readonly string[];
    /** The custom timeouts, in milliseconds. */
    timeouts?: { create?: number | undefined; update?: number | undefined; delete?: number | undefined };
    additionalSecretOutputs?: string[] | undefined;
  };
  /** The parent's URN. */
  parent?: string | undefined;
  dependencies: string[];
  location?: SourceLocation | undefined;
}

/** What a policy has to say. */
export interface PolicyFinding {
  severity: "error" | "warning";
  /** `policy` is a violation, `policy-exempt` one that is excused, and `policy-unknown` a policy that couldn't run yet. */
  code: "policy" | "policy-exempt" | "policy-unknown" | "policy-failed" | "policy-remediated" | "unused-exemption";
  /** The policy's id: `pack/policy`. */
  policy: string;
  message: string;
  hint?: string | undefined;
  subject?: PolicySubject | undefined;
  path?: Path | undefined;
}

/** The policies of a run: the contract between the engine and the package that runs them. */
export interface Policies {
  /**
   * Runs the policies that remediate, and returns the new arguments with the policies' ids. Absent if no policy
   * remediates.
   */
  remediate?: ((subject: PolicySubject) => Promise<{ props: Fields; by: string[] }>) | undefined;
  checkResource(subject: PolicySubject): Promise<PolicyFinding[]>;
  checkStack(subjects: readonly PolicySubject[]): Promise<PolicyFinding[]>;
  /** A finding for each policy on the whole stack, which says that it could not run yet. */
  skipStack(): PolicyFinding[];
  /** A finding for each exemption that matches none of the subjects. */
  checkExemptions(subjects: readonly PolicySubject[]): PolicyFinding[];
}
