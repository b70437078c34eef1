import {
  AGE_ARMOR,
  DECRYPTED_IN_CLUSTER,
  type Fields,
  type Path,
  SOPS_VALUE,
  UnusableValue,
  formatPath,
  getPath,
  isSopsFile,
  someLeaf,
} from "@keelson/core";
import { pathsWhere } from "../../manifests/edits";
import { DiagnosticError } from "../../model/errors";
import type { Draft } from "../../pipeline/resolve/draft";
import type { ResolveStep } from "../../pipeline/resolve/steps";

const isAgeFile = (text: string): boolean => text.trimStart().startsWith(AGE_ARMOR);

const isMarked = (leaf: unknown): boolean =>
  typeof leaf === "string" && (leaf.includes("ENC[AES256_GCM,") || isAgeFile(leaf));

const decoded = (leaf: unknown): string => (typeof leaf === "string" ? Buffer.from(leaf, "base64").toString() : "");

/** The texts of an object that SOPS or age has had a hand in, also under base64. */
function markedTexts(kind: string | undefined, inputs: Fields): { path: Path; text: string }[] {
  const plain = someLeaf(inputs, isMarked) ? pathsWhere(inputs, isMarked) : [];
  const field = kind === "Secret" ? "data" : "binaryData";
  const encoded = inputs[field] ? pathsWhere(inputs[field], (leaf) => isMarked(decoded(leaf))) : [];
  return [
    ...plain.map((path) => ({ path, text: String(getPath(inputs, path)) })),
    ...encoded.map((path) => ({ path: [field, ...path], text: decoded(getPath(inputs[field], path)) })),
  ];
}

/** Refuses a value that is still encrypted. The program may say that a whole file is for a pod that decrypts it. */
function checkNoCiphertext({ body, declaration }: Draft, inputs: Fields): void {
  const kind = "kind" in body ? body.kind : undefined;
  if (kind === DECRYPTED_IN_CLUSTER) return;
  for (const { path, text } of markedTexts(kind, inputs)) {
    if (isSopsFile(text) || isAgeFile(text)) {
      if (declaration.options.allowCiphertext) continue;
      const remedy = isAgeFile(text)
        ? "put it in the stack's config"
        : "read it with dataFromFiles({ files, secret: true })";
      throw new DiagnosticError(
        "ciphertext",
        `${formatPath(path)} is a whole encrypted file, and would be deployed without being decrypted.`,
        `To have it decrypted, ${remedy}. If a pod decrypts it, set the option allowCiphertext: true.`,
        path,
      );
    }
    if (SOPS_VALUE.test(text))
      throw new UnusableValue(
        "is still encrypted by SOPS, and is not deployed so. Give the whole encrypted file to " +
          "yaml.ConfigFile, valueYamlFiles or dataFromFiles, which decrypt it.",
        path,
      );
  }
}

export const refuseCiphertext: ResolveStep = { afterInputs: checkNoCiphertext };
