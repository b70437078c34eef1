import type { Entry } from "./contents";

/** Helm's functions whose result differs from call to call, with the number of their arguments. */
const RANDOM_FUNCTIONS = {
  now: 0,
  uuidv4: 0,
  randAlpha: 1,
  randAlphaNum: 1,
  randAscii: 1,
  randNumeric: 1,
  randBytes: 1,
  randInt: 2,
  shuffle: 1,
  bcrypt: 1,
  htpasswd: 2,
  encryptAES: 2,
  genPrivateKey: 1,
  genCA: 2,
  genCAWithKey: 3,
  genSelfSignedCert: 4,
  genSelfSignedCertWithKey: 5,
  genSignedCert: 5,
  genSignedCertWithKey: 6,
};

export type RandomFunction = keyof typeof RANDOM_FUNCTIONS;

/** The namespace in which an instrumented template's `lookup` reaches Keelson. No cluster can have it. */
export const CALLS_NAMESPACE = "keelson.calls";

/** Matches a template that may call a random function. */
export const CALLS_RANDOM = new RegExp(
  `\\{\\{(?:(?!\\}\\}|/\\*)[^])*?(?<![\\w.$])(${Object.keys(RANDOM_FUNCTIONS).join("|")})\\b`,
);

const LITERAL = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)+'|\/\*[^]*?\*\//.source;
const ACTION = new RegExp(`(\\{\\{)((?:${LITERAL}|[^"\`'])*?)(\\s-\\}\\}|\\}\\})`, "g");
const TOKEN = new RegExp(`${LITERAL}|[$.]?\\w+|[()|]`, "g");

/**
 * The text that ends an instrumented call. Go's templates can call a template only with `include`, which returns text.
 */
function callEnding(name: string): string {
  if (name === "tpl") return ' | include "keelson.tpl"';
  const typed = name === "now" ? ' | toDate "2006-01-02T15:04:05.999999999Z07:00"' : name === "randInt" ? " | int" : "";
  return ` | include "keelson.call" | fromJsonArray | first${typed}`;
}

/** `a | f b` becomes `a | list "f" "site" b | include …`, which works wherever in a pipeline the call stands. */
function instrumentPipeline(pipeline: string, site: () => string): string {
  // For each open parenthesis, what is to follow the command that is being read.
  const endings = [""];
  const end = (): string => endings.pop() ?? "";
  const rewritten = pipeline.replace(TOKEN, (token) => {
    if (token === "(") return (endings.push(""), token);
    if (token === ")") return end() + token;
    if (token === "|") return `${endings.splice(-1, 1, "")[0] ?? ""} |`;
    if (token !== "tpl" && !Object.hasOwn(RANDOM_FUNCTIONS, token)) return token;
    const start = `list "${token}" "${site()}"`;
    if (RANDOM_FUNCTIONS[token as RandomFunction] === 0) return `(${start}${callEnding(token)})`;
    endings.splice(-1, 1, callEnding(token));
    return start;
  });
  return rewritten + end();
}

/**
 * A template whose calls of random functions go through Keelson. No line moves.
 * @param file the template's name, which goes into each call's site along with the text of the call's line
 */
export function instrument(template: string, file: string): string {
  return template.replace(ACTION, (action, open: string, pipeline: string, close: string, at: number) => {
    if (!/\btpl\b/.test(pipeline) && !CALLS_RANDOM.test(`{{${pipeline.replace(/\/\*|\}\}/g, "")}`)) return action;
    const line = template.slice(template.lastIndexOf("\n", at) + 1, at + action.length);
    return open + instrumentPipeline(pipeline, () => `${file} ${line}`.replace(/[^\w./]+/g, " ").trim()) + close;
  });
}

function realCall([name, count]: [string, number]): string {
  const argument = (index: number): string =>
    name.startsWith("genSignedCert") && index === 4
      ? "(buildCustomCert (b64enc (index . 6).Cert) (b64enc (index . 6).Key))"
      : `(index . ${index + 2})`;
  const call = [name, ...Array.from({ length: count }, (_, index) => argument(index))].join(" ");
  return `{{- if eq (first .) "${name}" }}{{ $result = list (${call}) | toJson }}{{ end }}`;
}

/** `keelson.call` asks for the result of a call. If there is none, it calls the real function, and reports that result. */
const HELPERS = `
{{- define "keelson.ask" }}
{{- (lookup "v1" "ConfigMap" "${CALLS_NAMESPACE}" (toJson . | b64enc | replace "/" "_")).data.answer }}
{{- end }}
{{- define "keelson.call" }}
{{- $result := include "keelson.ask" (dict "call" .) }}
{{- if not $result }}
${Object.entries(RANDOM_FUNCTIONS).map(realCall).join("\n")}
{{- $_ := include "keelson.ask" (dict "result" $result) }}
{{- end }}
{{- $result }}
{{- end }}
{{- define "keelson.tpl" }}
{{- $text := index . 2 }}
{{- if regexMatch "(?s)[{][{].*\\\\b(tpl|${Object.keys(RANDOM_FUNCTIONS).join("|")})\\\\b" $text }}
{{- $text = include "keelson.ask" (dict "template" $text) }}
{{- end }}
{{- tpl $text (index . 3) }}
{{- end }}
`;

/** A template's path within its own chart's `templates/`. */
export const templateName = (file: string): string => file.replace(/^(.*\/)?templates\//, "");

/** A chart's files with its templates instrumented. Text that they pass to `tpl` is instrumented when they do. */
export function instrumentChart(files: readonly Entry[]): Entry[] {
  const rewrite = ([name, content]: Entry): Entry =>
    /^(charts\/[^/]+\/)*templates\//.test(name)
      ? [name, Buffer.from(instrument(content.toString("latin1"), templateName(name)), "latin1")]
      : [name, content];
  // What `.helmignore` leaves out is gone already, and it doesn't apply to an archive.
  const kept = files.filter(([name]) => name !== ".helmignore");
  return [...kept.map(rewrite), ["templates/_keelson.tpl", Buffer.from(HELPERS)]];
}
