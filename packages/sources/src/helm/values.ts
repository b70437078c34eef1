import { createHash } from "node:crypto";
import { type Evaluated, type Fields, isRecord, mapFields, mergeFields, secret } from "@keelson/core";
import { parseDocuments } from "../reader/documents";
import { errorAt } from "../reader/errors";
import { formatYaml } from "../reader/format";
import { type SopsFile, asSopsFile } from "../sops/detection";
import { mapEncrypted, standInFor } from "../sops/values";
import type { Loading } from "../source/loading";
import type { Contents } from "./contents";
import type { ChartRequest } from "./request";
import type { Workspace } from "./workspace";

/** All that a release is given. */
export interface ChartValues {
  /** The documents of the value files, in order. */
  files: Fields[];
  /** The value files, merged, with `values` over them. */
  merged: Evaluated<Fields>;
}

/** The documents of a file that SOPS has encrypted. Each of its encrypted values is one of the chart's secrets. */
async function readEncrypted(source: SopsFile, loading: Loading): Promise<(Evaluated & { line: number })[]> {
  const { decryptDocuments } = await import("../sops/documents");
  const { documents, failure } = await decryptDocuments(source, loading.decryption("secrets", "all"));
  return Promise.all(
    documents.map(async ({ value, encrypted, line }) => {
      const marked = mapEncrypted(value, encrypted, (leaf) => secret(failure ? standInFor(leaf) : leaf));
      return { ...(await loading.expansion.resolve(marked, "valueYamlFiles")), line };
    }),
  );
}

/** Reads the value files, and merges them as helm does. They are checked here, since helm gets only the result. */
export async function readValues(workspace: Workspace, request: ChartRequest, loading: Loading): Promise<ChartValues> {
  const files: Fields[] = [];
  const secrets = [...request.values.secrets];
  for (const [index, source] of [request.valueYamlFiles ?? []].flat().entries()) {
    const { file, content } = await workspace.read(source, `valueYamlFiles[${index}]`);
    if (content.length === 0) loading.warn(`${file}: it is empty, so it sets no values.`);
    const encrypted = asSopsFile(content, file);
    for (const document of encrypted
      ? await readEncrypted(encrypted, loading)
      : parseDocuments(content, file, loading.warn)) {
      if (!isRecord(document.value))
        throw errorAt(file, document.line, "a chart's values must be a mapping of names to values.");
      files.push(document.value);
      if ("secrets" in document) secrets.push(...document.secrets);
    }
  }
  const given = request.values.value ?? {};
  // Values that are secret as a whole say nothing about those of the files.
  const paths = secrets.flatMap((path) =>
    path.length > 0 || files.length === 0 ? [path] : Object.keys(given).map((key) => [key]),
  );
  return { files, merged: { value: [...files, given].reduce(mergeFields), secrets: paths } };
}

const sorted = (value: unknown): unknown =>
  isRecord(value)
    ? Object.entries(mapFields(value, sorted)).sort(([a], [b]) => (a < b ? -1 : 1))
    : Array.isArray(value)
      ? { list: value.map(sorted) }
      : value;

/** A digest of what goes into a release. Stacks have stored it, so it must stay as it is. */
export function digestInputs(request: ChartRequest, contents: Contents, { files }: ChartValues): string {
  const { name, namespace, values, postRenderer = null } = request;
  const inputs = [contents.digest, name, namespace, files.map(formatYaml), sorted(values.value ?? {}), postRenderer];
  return createHash("sha256").update(formatYaml(inputs)).digest("hex");
}
