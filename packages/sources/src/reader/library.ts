import type * as JsYaml from "js-yaml";

/** js-yaml, loaded on first use. */
export function jsYaml(): typeof JsYaml {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- its callers are synchronous
  return require("js-yaml") as typeof JsYaml;
}
