import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const isNamespace = (name: string, member: unknown): member is object =>
  /^[a-z]/.test(name) && typeof member === "object" && member !== null;

/** The exports that get no module here, since they are no namespaces or have entry points of their own. */
const LEFT_OUT = ["automation", "dynamic", "types/input", "types/output"];

/** Writes a module for each namespace of the package, so that `keelson/core/v1` can be imported as `@pulumi/kubernetes/core/v1` is. */
export function writeSubpaths(dist: string): void {
  const write = (names: string[], namespace: object): void => {
    const file = path.join(dist, "subpaths", ...names);
    const [up, access] = ["../".repeat(names.length), names.join(".")];
    // An ES module can import by name only what is assigned in this form.
    const members = Object.keys(namespace).map((name) => `exports.${name} = all.${name};\n`);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(`${file}.js`, `const all = require("${up}index.js").${access};\n${members.join("")}`);
    const declaration = `import keelson = require("${up}types/sdk/src/index");\ndeclare const all: typeof keelson.${access};\nexport = all;\n`;
    const isValue = ["log", "runtime", "iterable"].includes(access);
    writeFileSync(
      `${file}.d.ts`,
      isValue ? declaration : `import keelson = require("${up}types/sdk/src/index");\nexport = keelson.${access};\n`,
    );
  };
  const visit = (names: string[], namespace: object): void => {
    for (const [name, member] of Object.entries(namespace)) {
      if (!isNamespace(name, member) || LEFT_OUT.includes([...names, name].join("/"))) continue;
      write([...names, name], member);
      visit([...names, name], member);
    }
  };
  visit([], createRequire(__filename)(path.join(dist, "index.js")) as object);
}
