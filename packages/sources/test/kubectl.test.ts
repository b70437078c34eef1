import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { programPath } from "@test-support/programs";
import { describeWithShared } from "@test-support/shared-data";
import { formatManifests, parseManifests, readManifests } from "../src";
import { dropServerFields } from "../src/reader/exported";

// Long integers are compared by their digits, which JSON.parse would round.
const exact = (json: string) =>
  json.replace(/"(?:[^"\\]|\\.)*"|-?[\d.e+-]{16,}/g, (token) => (/^-?\d+$/.test(token) ? `"#${token}"` : token));
const comparable = (value) =>
  JSON.parse(exact(JSON.stringify(value, (_key, item) => (typeof item === "bigint" ? `#${item}` : item))));

/** The objects as the real kubectl reads them. An empty local patch changes nothing and needs no cluster. */
function byKubectl(input: string | Buffer) {
  const args = ["patch", "--local", "-f", "-", "--type=json", "-p", "[]", "-o", "json"];
  const printed = execFileSync(programPath("kubectl"), args, {
    input,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
  return JSON.parse(`[${exact(printed).replace(/^}\n\{/gm, "},{")}]`);
}
const byKeelson = (input: string | Buffer) => comparable(parseManifests(input, "file").map(({ object }) => object));
const widget = (body: string) => `apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n${body}`;

const bodies = [
  "s: [0644, 0o644, on, y, 1e3, 1_000, =, 2026-05-16, 12:30, 2001-12-14T21:59:43.10-05:00]",
  "s: [9223372036854775807, -9223372036854775808, 9223372036854775808, 18446744073709551616, 1e18, 1e21, 1e400]",
  "s: [-0, -0.0, 09, 0b-1, -0b1, 0X1F, ._5, .5_0, +.5, 1., _1, 0x, ~, Null, nULL, oN]",
  "s: {1: a, 1.50: b, yes: c, 0x10: d, 1e3: e, 1e7: f, 123456789.123: g, .inf: h, __proto__: i}",
  "s: {a: 1, a: 2}",
  "s: {a: 1, <<: {a: 2, b: 2}, b: 3}",
  "a: &a {x: 1}\nb: &b {x: 2, z: [1]}\ns: {<<: [*a, *b]}\nt: *b",
  'a: &a "1"\nb: &b 1\nc: &c\n  on\nd: &d\ns: [*a, *b, *c, *d]',
  's: {"<<": {a: 1}, b: <<}',
  's: [!!str 1, !!int "2", !!float 3, !own 4, ! 5, !!binary aGk=, !!null "", !!bool "on", !!set {a}]',
  "s: !!str\n  12\nt: !!str\nu: !own",
  "s:\n  a: [\n    1,\n  ]\n  b: {\n  \"c\": 1\n  }\n  d: 'x\n\n'",
  's: [cat, -, done:, a:b, c: d, "f":g]',
  "s: |+\n  a\n\n\nt: >\n  a\n  b\n\n   c\n  d\nu: |2-\n    a\n  ---\nv: |\n  last",
  "s: \"a\\\n  b \\e \\x41 \\u00e9 \\N\"\nt: a\n  b\n\n  c # d\nu: 'it''s'",
  "s:\n-\n- - a\n  - b\n- ? k\n  : v\nt:\ta\tb",
];
test.each(bodies)("%j means what it means to kubectl", (body) => {
  expect(byKeelson(widget(body))).toEqual(byKubectl(widget(body)));
});

const clean = `${widget("s: é\n")}---\n${widget("s: |\n  a\n  b\n")}`;
const json = JSON.stringify({ apiVersion: "a.io/v1", kind: "W", metadata: { name: "w" }, s: '}"{' }, null, "\t");
test.each<[string, string | Buffer]>([
  ["a byte order mark", `\ufeff${clean}`],
  ["CRLF", clean.replaceAll("\n", "\r\n")],
  ["UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le").swap16()],
  ["empty and comment-only documents", `---\n# a\n--- # b\n${clean}...\n---\n---\nnull\n`],
  ["JSON", json],
  ["several JSON objects", `${json}\n${json}`],
  ["a List", `apiVersion: v1\nkind: List\nitems:\n- ${json.replace(/\s/g, "")}\n`],
  ["a RoleList", "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleList\nitems:\n- metadata: {name: a}\n"],
])("a file with %s means what it means to kubectl", (_title, input) => {
  expect(byKeelson(input)).toEqual(byKubectl(input));
});

const pieces = [
  ..."0011789._-+eExXoObB:aF",
  "0x",
  "0o",
  "0b",
  "922337203685477580",
  "1844674407370955161",
  "e-",
  "on",
  "No",
  "null",
  "~",
  "2026-05-16",
];
const scalars = fc
  .sample(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 }), { seed: 29, numRuns: 8000 })
  .map((parts) => parts.join(""))
  .filter((text) => text !== "-" && !text.endsWith(":"));

test("generated scalars mean what they mean to kubectl, as values and as keys", () => {
  // kubectl refuses null and unsigned 64-bit keys.
  const asKey = (text) => (/^(null|~)$|\d{18}/.test(text) ? "k" : text);
  const input = widget(
    `s:\n${scalars.map((text, index) => `- ${asKey(text)}: ${index}\n  value: ${text}\n`).join("")}`,
  );
  const theirs = byKubectl(input)[0].s;
  const ours = byKeelson(input)[0].s;
  expect(scalars.map((text, index) => [text, ours[index]])).toEqual(
    scalars.map((text, index) => [text, theirs[index]]),
  );
});

test("kubectl reads back whatever is formatted", async () => {
  const unit = fc.constantFrom(
    ..." \n\t\r#:-'\"\\|>{[*&!%@`a1.é😀\u0085\u00a0\u2028\ufeff\x00\x7f",
    "---",
    "...",
    "<<",
  );
  const texts = [
    ...scalars,
    "=",
    "<<",
    "y",
    ".inf",
    ".NaN",
    ...fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 29, numRuns: 3000 }),
  ];
  const object = {
    apiVersion: "a.io/v1",
    kind: "W",
    metadata: { name: "w" },
    s: texts.map((text) => ({ [text]: text })),
    n: [2n ** 63n - 1n, 1e21, 1e-7, null, true, {}, []],
    last: "a\n\n",
  };
  const formatted = await formatManifests([object, object]);
  expect(byKubectl(formatted)).toEqual(comparable([object, object]));
  expect(parseManifests(formatted, "file")[1].object).toEqual(object);
});

describeWithShared("manifests", "real release manifests", (folder) => {
  test("each means what it means to kubectl", async () => {
    const manifests = await readManifests([`${folder}/**/*.yaml`]);
    const files = [...new Set(manifests.map(({ file }) => file))];
    const theirs = byKubectl(files.map((file) => readFileSync(file, "utf8")).join("\n---\n"));
    theirs.forEach(dropServerFields);
    expect(manifests).toHaveLength(66);
    expect(comparable(manifests.map(({ object }) => object))).toEqual(theirs);
  });
});
