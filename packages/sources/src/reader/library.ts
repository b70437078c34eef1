/* eslint-disable @typescript-eslint/no-require-imports -- loaded on first use, by callers that may be synchronous */
import type * as Bcrypt from "bcryptjs";
import type * as JsYaml from "js-yaml";
import type * as Tinyglobby from "tinyglobby";

export function bcrypt(): typeof Bcrypt {
  return require("bcryptjs") as typeof Bcrypt;
}

export function jsYaml(): typeof JsYaml {
  return require("js-yaml") as typeof JsYaml;
}

/** Loads tinyglobby's CommonJS build. The other build needs `import.meta`, which a CommonJS bundle lacks. */
export function tinyglobby(): typeof Tinyglobby {
  return require("tinyglobby") as typeof Tinyglobby;
}
