import { errorMessage } from "@keelson/core";
import type { ManifestObject } from "../reader/manifests";
import { asSopsFile } from "../sops/detection";
import type { Loading } from "../source/loading";
import { withoutSecrets } from "../source/secrets";
import { type BuildRequest, NEEDS_HELM, build } from "./build";
import { isRemote, parseGitFolder } from "./git";
import { Decryptor } from "./sops";
import { Staging, hasRemoteParts } from "./staging";
import { readTree } from "./tree";

interface Built {
  first: string;
  /** Another build, if charts take part. What differs in it is random. */
  second?: string;
  /** Marks what was encrypted as secret. */
  mark(object: ManifestObject): ManifestObject;
}

/** Builds a kustomization where it is, or else a copy, if parts of it are encrypted or must come by way of the lock file. */
export async function buildDirectory(loading: Loading, request: BuildRequest): Promise<Built> {
  const { directory, enableHelm } = request;
  const decryptor = new Decryptor(loading.decryption("unknown"));
  const mark = (object: ManifestObject): ManifestObject => decryptor.mark(object);
  const buildFrom = async (copy?: string): Promise<Built> => {
    // Kustomize restricts what it fetches itself, whatever it is told.
    const loadRestrictor = copy && isRemote(directory) ? "LoadRestrictionsRootOnly" : request.loadRestrictor;
    const run = (withHelm: boolean): Promise<string> =>
      build({ directory, loadRestrictor, enableHelm: withHelm }, copy, loading.expansion.signal);
    try {
      return { first: await run(false), mark };
    } catch (error) {
      if (!enableHelm || !errorMessage(error).includes(NEEDS_HELM)) throw error;
      return { first: await run(true), second: await run(true), mark };
    }
  };

  const isLocking = await loading.isLocking();
  const tree = isRemote(directory) ? undefined : readTree(directory);
  const needsCopy = tree
    ? (isLocking && hasRemoteParts(tree)) || [...tree.files].some(([file, content]) => asSopsFile(content, file))
    : isLocking && parseGitFolder(directory) !== undefined;
  if (!needsCopy) return buildFrom();
  return Staging.use(tree ?? directory, directory, loading, { isLocking, enableHelm, decryptor }, buildFrom).catch(
    (error: unknown) => {
      // Kustomize quotes the text that it can't read.
      if (error instanceof Error)
        error.message = withoutSecrets(error.message, { value: [...decryptor.secrets], secrets: [[]] });
      throw error;
    },
  );
}
