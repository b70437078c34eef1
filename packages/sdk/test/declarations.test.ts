import { cpSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import ts from "typescript";
import { REPORT, parseReport } from "../scripts/public-api";
import { ROOT, project } from "@test-support/project";

const ENTRIES = ["keelson", "keelson/testing", "keelson/policy", "keelson/patterns"];

const INFERRED = `const service = new k0.Service("a");
export const [ports, port, type] = [service.spec.ports, service.spec.ports[0], service.spec.type];
export const template = new k0.Deployment("d").spec.apply((spec) => spec.template);
export const both = k0.all([ports, service.metadata]);
export const resources = k0.output({ service, list: [service] });
export const { apply } = service.id;`;

test("a library with `declaration: true` can export whatever it infers from a public name", () => {
  const uses = parseReport(readFileSync(REPORT, "utf8")).flatMap((line, index) => {
    const [, entry, name, member] = /^(keelson\S*): ([\w.]+)(?:#(\w+))?$/.exec(line) ?? [];
    const subject = `k${ENTRIES.indexOf(entry!)}.${name}`;
    if (!name || (!member && /\.v\d/.test(name))) return [];
    return `export const use${index} = ${member ? `(one: ${subject}) => one.${member}` : subject};`;
  });
  const imports = ENTRIES.map((entry, index) => `import * as k${index} from "${entry}";`);
  const { folder } = project({ "lib.ts": [...imports, INFERRED, ...uses].join("\n") });
  // Through a link, the compiler would name any file by its real path.
  const installed = path.join(folder, "node_modules/keelson");
  rmSync(installed);
  for (const name of ["dist/types", "package.json"])
    cpSync(path.join(ROOT, name), path.join(installed, name), { recursive: true });

  const options = { declaration: true, strict: true, skipLibCheck: true, types: [], module: ts.ModuleKind.NodeNext };
  const faults = ts.createProgram([path.join(folder, "lib.ts")], options).getDeclarationDiagnostics();
  expect(uses.length).toBeGreaterThan(500);
  expect(
    faults.map(({ file, start, messageText }) => {
      const line = file!.text.slice(start, file!.text.indexOf("\n", start));
      return `${line}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
    }),
  ).toEqual([]);
});
