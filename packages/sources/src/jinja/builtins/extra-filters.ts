import { spendOn } from "../budget";
import { HostObject } from "../host";
import { htmlSafeJson, json, printed } from "../json";
import { join, repeat } from "../python/strings";
import { asCount, type Value } from "../python/values";
import { taking, type Builtin, type Table } from "./signature";

const textOf = (value: Value): string => spendOn(printed(value));

// Salt's arguments choose a layout, and YAML reads every layout alike.
const toJson: Builtin = (value) => json(value);

const encode: Builtin = taking("", (value) => {
  const bytes =
    value instanceof HostObject && ArrayBuffer.isView(value.object) ? (value.object as Uint8Array) : undefined;
  return Buffer.from(bytes ?? textOf(value)).toString("base64");
});
const decode: Builtin = taking("", (value) => Buffer.from(textOf(value), "base64").toString());

/** Filters that Jinja lacks, under the names that Salt, Jinja, Ansible, Helm and nunjucks give them. */
export const extraFilters: Table = {
  tojson: taking("indent?", (value, indent = null) =>
    htmlSafeJson(
      value,
      indent === null ? undefined : typeof indent === "string" ? indent : repeat(" ", asCount(indent)),
    ),
  ),
  json: toJson,
  to_json: toJson,
  yaml: toJson,
  yaml_encode: toJson,
  yaml_dquote: taking("", (value) => json(textOf(value))),
  dump: taking("spaces?", (value, spaces = 0n) =>
    JSON.stringify(JSON.parse(json(value)), null, typeof spaces === "string" ? spaces : asCount(spaces)),
  ),
  base64: encode,
  base64_encode: encode,
  b64encode: encode,
  base64_decode: decode,
  b64decode: decode,
  nindent: taking("width?", (value, width = 4n) => {
    const margin = repeat(" ", asCount(width));
    return `\n${join(
      textOf(value)
        .split("\n")
        .map((line) => line && margin + line),
      "\n",
    )}`;
  }),
};
