import type { Fields, Path } from "@keelson/core";

/** How a kind of resource differs from the usual, in ways that the pipeline acts on. Most kinds set one or two of these. */
export interface RoleTraits {
  /** Where the resource is, if not in its provider's cluster: in the stack's state, or nowhere. */
  readonly location?: "state" | "none";
  /**
   * What the resource's arguments are, if not settings that the user gives: a manifest, or data that Keelson's own
   * classes write.
   */
  readonly arguments?: "manifest" | "internal";
  /** Finds the manifests that internal arguments hold. Policies and masking apply to those too. */
  embeddedManifests?(inputs: Fields): Path[];
  /** The argument that names its object, if that is not `metadata`. */
  readonly nameArgument?: string;
  /** Set if the resource needn't wait for the namespace or the CRD of its object. */
  readonly isStandalone?: boolean;
  /**
   * What becomes of the resource when no target names it: it is read all the same, or it joins each target that
   * needs it.
   */
  readonly whenUntargeted?: "read" | "join";
  /** Set if the resource's entry only says where something is stored, and stands for nothing in a cluster. */
  readonly isBookkeeping?: boolean;
}
