import { dig, isObject } from "../json";

type Path = (string | number)[];

const SECRET_WORD =
  /^(pass(words?|wd|phrase)?|pwd?|secrets?|tokens?|keys?|apikey|credentials?|creds|dsn|salt|license|cookie|htpasswd|dockerconfigjson)$/;
/** The last words of names that say where a secret is, or how it is used. */
const ABOUT_A_SECRET =
  /^(names?|ref|path|file|dir|url|type|length|size|ttl|namespace|enabled|mode|policy|provider|store|class|id)$/;
/** Matches the words that, before `key`, make a name that of a label or of a Secret's entry. */
const PLAIN_KEY = /^(topology|label|annotation|public|password|user|username|secret|token|cert|ca)$/;
const SECRET_TEXT =
  /PRIVATE KEY-----|\w:\/\/[^\s/:@]*:[^\s/@]+@|hooks\.slack\.com\/|\b(gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|sk_live_|eyJ)[\w-]{12}|(password|passwd|secret|token|api_?key)["']?\s*[:=]\s*["']?[^\s"'{$]/i;

const words = (name: string): string[] =>
  (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());

function isSecretName(name: string): boolean {
  const all = words(name);
  const [last = "", previous] = all.toReversed();
  if (all.includes("existing") || ABOUT_A_SECRET.test(last)) return false;
  // `secretKey` is half of a cloud login, and `adminPasswordKey` names an entry.
  if (last === "key") return previous !== undefined && (!PLAIN_KEY.test(previous) || all.join() === "secret,key");
  return all.some((word) => SECRET_WORD.test(word));
}

/**
 * Whether a value's name says that it is secret. The name is its key or, in a list of variables, the `name` beside it.
 */
function isSecretPlace(path: Path, parent: unknown): boolean {
  const names = path.filter((step) => typeof step === "string");
  const [own = "", above = ""] = names.toReversed();
  if (
    names.some((name) => words(name).includes("existing")) ||
    /Ref$|^imagePullSecrets$|^pullSecrets$/.test(above) ||
    /^(image)?pullSecrets$/i.test(own)
  )
    return false;
  const variable = own === "value" ? dig(parent, "name") : undefined;
  if (typeof variable === "string") return isSecretName(variable);
  const isInMapOfSecrets = /^(secrets?|secretData|secretEnv|credentials|stringData|passwords)$/i.test(above);
  return isSecretName(own) || (isInMapOfSecrets && !ABOUT_A_SECRET.test(words(own).at(-1) ?? ""));
}

/**
 * Replaces each value that looks secret: by its name, by its text, or because the release has put it into a Secret.
 * @param stored the values in the release's Secrets
 */
export function replaceSecretValues(
  values: unknown,
  stored: readonly string[],
  replace: (path: Path, value: string | number | bigint) => unknown,
): unknown {
  const isStored = (text: string): boolean =>
    text.length >= 6 &&
    stored.some((one) => one === text || (/^\S{12,}$/.test(text) && /\d/.test(text) && one.includes(text)));
  const visit = (value: unknown, path: Path, parent: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index], value));
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, visit(part, [...path, key], value)]));
    if (typeof value !== "number" && typeof value !== "bigint" && (typeof value !== "string" || value === ""))
      return value;
    const text = String(value);
    return isSecretPlace(path, parent) || SECRET_TEXT.test(text) || isStored(text) ? replace(path, value) : value;
  };
  return visit(values, [], undefined);
}
