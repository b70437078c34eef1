import { KeelsonError, Output, deepCopy, isRecord, replaceSecrets, secret, type Fields } from "@keelson/core";
import { decode, lineAt } from "../reader/decode";
import { allOrErrors } from "../reader/errors";
import { readLocations } from "../reader/locations";
import { parseManifestsOnce } from "../reader/cached";
import { toManifests, parseManifests, type Manifest, type ParseOptions } from "../reader/manifests";
import { type SopsFile, asSopsFile } from "../sops/detection";
import { choice, textList } from "../source/arguments";
import type { Draft } from "../source/children";
import type { Loading } from "../source/loading";
import { derivedNames, markSecrets, maskedError, withDecoys, withoutSecrets } from "../source/secrets";

/** The arguments that say where manifests come from, resolved. */
export interface Origins {
  file?: string;
  files?: string | string[];
  yaml?: string | string[];
  objs?: unknown;
  template?: string;
  templateContext?: Fields;
}

async function fromTemplate(
  loading: Loading,
  content: string | Buffer,
  file: string,
  options: ParseOptions,
): Promise<Manifest[]> {
  const { renderTemplate } = await import("./template");
  const text = decode(content, file);
  const context = loading.withSecrecy<Fields | undefined>("templateContext");
  const read = async (values: Fields | undefined, warn?: ParseOptions["warn"]): Promise<Manifest[]> => {
    const rendered = await renderTemplate(text, file, values ?? {});
    const sameLines = !text.includes("{%") && lineAt(rendered, Infinity) === lineAt(text, Infinity);
    // Only a condition can mean to leave every object out.
    return parseManifests(rendered, sameLines ? file : `${file} (rendered)`, {
      ...options,
      warn,
      allowEmpty: text.includes("{%"),
    });
  };

  const warn = (message: string): void => loading.warn(withoutSecrets(message, context));
  const manifests = await read(context.value, warn).catch(async (error: unknown) => {
    throw await maskedError(error, context, read);
  });
  if (manifests.length === 0) warn(`${file}: the template renders no objects.`);
  if (context.secrets.length === 0) return manifests;
  const twins = await read(withDecoys(context)).catch(() => []);
  if (twins.length === manifests.length)
    loading.expansion.maskNames(derivedNames(manifests.map(({ object }, index) => [object, twins[index]?.object])));
  return manifests.map((manifest, index) => markSecrets(manifest, twins[index]?.object));
}

async function fromEncrypted(
  loading: Loading,
  source: SopsFile,
  template: string | undefined,
  options: ParseOptions,
): Promise<Manifest[]> {
  // A password may hold braces.
  if (template) loading.warn(`${source.file}: it is encrypted by SOPS, so it is not rendered as a template.`);
  const { decryptManifests } = await import("../sops/documents");
  // Masking every "true" or "" would hide nothing and garble much.
  const hide = (value: unknown): unknown => (!value || value === true ? value : secret(value));
  const found = await decryptManifests(source, loading.decryption("unknown", "secrets", "all"), hide, options);
  if (Array.isArray(found)) return found;
  if (loading.graph?.settings.standIns === "unknown") throw found;
  loading.warn(`${source.file}: even the names of its objects are encrypted, so they are left out.`);
  return [];
}

async function fromContent(
  loading: Loading,
  { content, file }: { content: string | Buffer; file: string },
  template: string | undefined,
  options: ParseOptions = {},
): Promise<Manifest[]> {
  const encrypted = asSopsFile(content, file);
  if (encrypted) return fromEncrypted(loading, encrypted, template, options);
  return template
    ? fromTemplate(loading, content, file, options)
    : parseManifestsOnce(loading.expansion.parseCache, content, file, { ...options, warn: loading.warn });
}

const isPending = (value: unknown): boolean => Output.isInstance(value) || value instanceof Promise;

/** Objects given in the program. Only what identifies them must be known at plan time. */
async function fromObjects(loading: Loading, input: unknown, label: string): Promise<Draft[]> {
  const known = async (value: unknown): Promise<unknown> =>
    isPending(value) ? (await loading.expansion.resolve(value, label)).value : value;
  if (isPending(input)) {
    const { value, secrets } = await loading.expansion.resolve(input, label);
    if (secrets.every((path) => path.length > 1))
      return fromObjects(loading, replaceSecrets(value, secrets, secret), label);
    return (await fromObjects(loading, value, label)).map((draft) => markSecrets(draft, undefined));
  }
  if (Array.isArray(input)) {
    return (await allOrErrors(input.map((item, index) => fromObjects(loading, item, `${label}[${index}]`)))).flat();
  }
  const value = deepCopy(input);
  if (isRecord(value)) {
    for (const field of ["apiVersion", "kind", "metadata"])
      if (field in value) value[field] = await known(value[field]);
    const { metadata } = value;
    for (const field of ["name", "namespace"]) {
      if (isRecord(metadata) && field in metadata) metadata[field] = await known(metadata[field]);
    }
  }
  const { file = "", line } = loading.location() ?? {};
  const manifests = toManifests([{ value, line: 0, lineOf: () => undefined }], label, { allowEmpty: true });
  return manifests.map(({ object }) => ({ object, file, line }));
}

/** Reads one text that the program holds in the argument `name`. If the text is secret, so are its values. */
export async function fromText(
  loading: Loading,
  name: string,
  text: string,
  label: string,
  template?: string,
): Promise<Manifest[]> {
  const manifests = await fromContent(loading, { content: text, file: label }, template);
  const isSecret = loading.withSecrecy(name).secrets.length > 0;
  return isSecret ? manifests.map((manifest) => markSecrets(manifest, undefined)) : manifests;
}

/** All the objects that a source's arguments name, in the order: files, text, objects. */
export async function readOrigins(loading: Loading, origins: Origins, options: ParseOptions = {}): Promise<Draft[]> {
  const { file, files, yaml, objs, template, templateContext } = origins;
  if (template !== undefined) choice("template", template, ["jinja"]);
  else if (templateContext !== undefined) throw new KeelsonError('templateContext needs template: "jinja".');
  if ([file, files, yaml, objs].every((origin) => origin === undefined)) {
    throw new KeelsonError("There is nothing to read. Give files, yaml or objs.");
  }

  const found = await readLocations([...textList("file", file), ...textList("files", files)], loading.readFile);
  const texts = textList("yaml", yaml);
  const parts = await allOrErrors<Draft[]>([
    ...found.map((one) => fromContent(loading, one, template, options)),
    ...texts.map((text, index) =>
      fromText(loading, "yaml", text, `${loading.name}.yaml${texts.length > 1 ? `[${index}]` : ""} (inline)`, template),
    ),
    fromObjects(loading, objs ?? [], "objs"),
  ]);
  return parts.flat();
}
