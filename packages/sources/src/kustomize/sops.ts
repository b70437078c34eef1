import path from "node:path";
import { MissingValue, mapLeaves, secret } from "@keelson/core";
import { parseDocuments } from "../reader/documents";
import type { ManifestObject } from "../reader/manifests";
import { asSopsFile } from "../sops/detection";
import { type Decryption, isIdentity } from "../sops/documents";
import { decrypt } from "../sops/program";
import { mapEncrypted, withoutMetadata } from "../sops/values";

/** A shorter secret is found only as a whole value, since it may be part of any word. */
const SHORTEST_PART = 6;

/** Decrypts the files of a kustomization, and finds their secrets again in what is built of them. */
export class Decryptor {
  readonly secrets = new Set<string>();

  constructor(private readonly decryption: Decryption) {}

  /** The plain content of a file, whether or not it is encrypted. */
  async open(content: Buffer, absolutePath: string): Promise<Buffer> {
    const file = path.relative(process.cwd(), absolutePath);
    const source = asSopsFile(content, file);
    if (!source) return content;
    const plain = await decrypt(source, this.decryption.signal).catch((error: unknown) => {
      // A generated name is a hash of the values, so nothing can be built from stand-ins. The folder is pending.
      if (MissingValue.isInstance(error)) this.decryption.mayStandIn(file);
      throw error;
    });
    this.note(plain.toString());
    if (source.format === "yaml" || source.format === "json") {
      const stored = parseDocuments(source.text, file);
      for (const [index, { value }] of parseDocuments(plain, `${file} (decrypted)`).entries())
        mapEncrypted(
          value,
          withoutMetadata(stored[index]?.value),
          (leaf, place) => isIdentity(place) || this.note(leaf),
        );
    } else {
      for (const [line, value = ""] of plain.toString().matchAll(/^[\w.-]+ ?= ?(.*)$/gm))
        if (!source.text.includes(line)) this.note(value);
    }
    return plain;
  }

  /** The object, with each value that holds a decrypted one as a secret. Its identity stays plain. */
  mark(object: ManifestObject): ManifestObject {
    if (this.secrets.size === 0) return object;
    const parts = [...this.secrets].filter(({ length }) => length >= SHORTEST_PART);
    const isSecret = (leaf: unknown): boolean =>
      this.secrets.has(String(leaf)) || (typeof leaf === "string" && parts.some((part) => leaf.includes(part)));
    const marked = mapLeaves(object, (leaf) => (isSecret(leaf) ? secret(leaf) : leaf)) as ManifestObject;
    const {
      apiVersion,
      kind,
      metadata: { name, namespace },
    } = object;
    return { ...marked, apiVersion, kind, metadata: { ...marked.metadata, name, ...(namespace && { namespace }) } };
  }

  private note(value: unknown): void {
    // Masking every "true" or "" would hide nothing and garble much.
    if (!value || value === true) return;
    this.secrets.add(String(value)).add(Buffer.from(String(value)).toString("base64"));
  }
}
