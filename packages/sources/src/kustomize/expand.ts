import { DECRYPTED_IN_CLUSTER, KeelsonError, SOPS_VALUE, someLeaf, type Input, type Regenerated } from "@keelson/core";
import { withoutCredentials } from "../reader/download";
import { errorAt } from "../reader/errors";
import { type Manifest, parseManifests } from "../reader/manifests";
import { choice } from "../source/arguments";
import { declareObject, transform, type Draft } from "../source/children";
import type { Loading } from "../source/loading";
import type { Transformation } from "../source/source";
import type { SourceArgs } from "../yaml/args";
import type { BuildRequest } from "./build";

/** The arguments of `kustomize.Directory`. */
export interface DirectoryArgs extends SourceArgs {
  /** The folder that holds the kustomization, or a git URL as kustomize takes it. */
  directory: Input<string>;
  /** Allows `helmCharts`, which are rendered by the `helm` on the PATH. @default false, but true in `v2` */
  enableHelm?: Input<boolean | undefined>;
  /**
   * `"LoadRestrictionsNone"` allows files outside the kustomization's folder.
   * @default "LoadRestrictionsRootOnly", but "LoadRestrictionsNone" in `v2`
   */
  loadRestrictor?: Input<"LoadRestrictionsRootOnly" | "LoadRestrictionsNone" | undefined>;
}

/** The defaults of Pulumi's two classes. */
const defaults = {
  older: { enableHelm: false, loadRestrictor: "LoadRestrictionsRootOnly" },
  newer: { enableHelm: true, loadRestrictor: "LoadRestrictionsNone" },
} satisfies Record<string, Omit<BuildRequest, "directory">>;

const signature = {
  accepted: [
    "directory",
    "enableHelm",
    "loadRestrictor",
    "namespace",
    "resourcePrefix",
    "skipAwait",
    "transformations",
  ],
  required: ["directory"],
};

/** Refuses SOPS ciphertext that kustomize has fetched itself. After its changes, sops can't check a file's integrity. */
function refuseCiphertext(manifests: readonly Manifest[], file: string): void {
  const encrypted = manifests.find(({ object }) => {
    const isEncrypted = (leaf: unknown): boolean =>
      typeof leaf === "string" &&
      SOPS_VALUE.test(object.kind === "Secret" ? leaf + Buffer.from(leaf, "base64").toString() : leaf);
    return object.kind !== DECRYPTED_IN_CLUSTER && someLeaf([object.sops, object.data], isEncrypted);
  });
  if (!encrypted) return;
  const { kind, metadata } = encrypted.object;
  throw errorAt(
    file,
    undefined,
    `${kind} ${metadata.name} is encrypted by SOPS, and can't be decrypted once kustomize has changed it. ` +
      "Run `keelson lock`, so that Keelson fetches the remote files and decrypts them first.",
  );
}

/** @internal */
export async function expandDirectory(loading: Loading, naming: "older" | "newer"): Promise<void> {
  const args = await loading.arguments<{
    directory: string;
    enableHelm?: unknown;
    loadRestrictor?: unknown;
    namespace?: string;
    transformations?: Transformation[];
  }>(signature, naming);
  const { directory, namespace, transformations, enableHelm = defaults[naming].enableHelm } = args;
  if (typeof enableHelm !== "boolean") throw new KeelsonError("enableHelm must be true or false.");
  const loadRestrictor = choice("loadRestrictor", args.loadRestrictor ?? defaults[naming].loadRestrictor, [
    "LoadRestrictionsRootOnly",
    "LoadRestrictionsNone",
  ]);
  const file = withoutCredentials(directory);
  const { buildDirectory } = await import("./prepare");
  const { first, second, mark } = await buildDirectory(loading, { directory, enableHelm, loadRestrictor });
  const manifests = parseManifests(first, `${file} (built)`, { warn: loading.warn });
  refuseCiphertext(manifests, file);
  // The lines of the built text are in no file that the user could open.
  const drafts = manifests.map(({ object }) => ({ object, file }));
  const compared = second
    ? (await import("./random-values")).markRandomValues(drafts, parseManifests(second, file))
    : drafts;
  const marked = compared.map((draft) => ({ ...draft, object: mark(draft.object) }));
  for (const draft of transform<Draft & { random?: Regenerated }>(marked, transformations))
    declareObject(loading, draft, { namespace, body: { regenerated: draft.random } });
}
