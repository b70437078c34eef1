import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { HEAD, judged, memory, table, time } from "./figures";
import type { Lab } from "./lab";
import { PREVIEW } from "./scale";
import { keelson } from "./tools";

/** Each value is a cipher's key stream: the same in each run, and as incompressible as a real archive. */
const PROGRAM = `import { createCipheriv } from "node:crypto";
import { ConfigMap, run } from "keelson";

const edition = Number(process.env.EDITION);
for (let index = 0; index < 200; index++) {
  const file = createCipheriv("aes-128-ctr", Buffer.alloc(16, index), Buffer.alloc(16)).update(Buffer.alloc(675_000)).toString("base64");
  new ConfigMap("file-" + index, { data: { file, edition: String(index % 40 === 0 && index / 40 < edition) } });
}
run({ name: "files" });
`;

/** The size of the state, measured from its Secrets and not from Keelson's own report. */
async function stateSize(lab: Lab): Promise<{ megabytes: number; secrets: number }> {
  const size = { megabytes: 0, secrets: 0 };
  for (let token: string | undefined = ""; token !== undefined;) {
    const page: { metadata: { continue?: string }; items: { data: Record<string, string> }[] } = await lab.send(
      "GET",
      `/api/v1/namespaces/default/secrets?labelSelector=keelson/state&limit=50&continue=${token}`,
    );
    for (const { data } of page.items)
      size.megabytes += Buffer.byteLength(Object.values(data).join(""), "base64") / 1e6;
    size.secrets += page.items.length;
    token = page.metadata.continue;
  }
  return size;
}

/** 200 ConfigMaps of 900 kB, and five revisions that each change one key of another. */
export async function measureState(lab: Lab): Promise<string> {
  const cwd = path.join(lab.scratch, "files");
  mkdirSync(cwd);
  writeFileSync(path.join(cwd, "stack.ts"), PROGRAM);
  const run = (command: string[], edition: number): ReturnType<Lab["measure"]> =>
    lab.measure(command, { cwd, env: { EDITION: String(edition) } });
  await run(keelson("up"), 0);
  const first = await stateSize(lab);
  for (let edition = 1; edition <= 5; edition++) await run(keelson("up"), edition);
  const [last, preview] = [await stateSize(lab), await run(PREVIEW, 5)];
  const ratio = last.megabytes / first.megabytes;
  const [before, after] = [first, last].map((size) => `${memory(size)} in ${size.secrets} Secrets`);
  return table(HEAD, [
    [
      "The state of 200 ConfigMaps of 900 kB after five one-key revisions, against the first",
      judged(`${after} against ${before}: ${ratio.toFixed(2)}×`, ratio <= 1.5),
      "at most 1.5×",
    ],
    ["An unchanged `preview` of that stack, once", `${time(preview)} and ${memory(preview)}`, ""],
  ]);
}
