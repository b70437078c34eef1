import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type Lab, ROOT } from "./lab";
import { type Samples, floor, keelson, kubectl } from "./tools";
import { type Workload, writeWorkload } from "./workload";

export const PREVIEW = keelson("preview", "--expect-no-changes");

export async function deploy(
  lab: Lab,
  workload: Workload,
  command = keelson("up"),
): Promise<{ cwd: string; sample: Awaited<ReturnType<Lab["measure"]>> }> {
  const cwd = writeWorkload(workload, lab.scratch);
  await lab.createNamespaces(workload);
  const sample = await lab.measure(command, { cwd });
  await lab.verify(workload);
  return { cwd, sample };
}

/** 1,000 ConfigMaps and Secrets beside 10,000. */
export async function growTenfold(lab: Lab, samples: Samples, round: number): Promise<void> {
  for (const objects of [1_000, 10_000]) {
    const { cwd, sample } = await deploy(lab, { name: `size-${objects}-${round}`, apps: objects / 2, kinds: "data" });
    samples.add(`up ${objects}`, sample);
    samples.add(`preview ${objects}`, await lab.measure(PREVIEW, { cwd }));
  }
}

/** Unchanged previews of one stack in one namespace and in 200, and of a small one alone and in a crowd. */
export async function varySurroundings(lab: Lab, samples: Samples, rounds: number): Promise<void> {
  const small = { apps: 2, kinds: "all" } as const;
  const folders: Record<string, string> = {
    together: (await deploy(lab, { name: "together", apps: 200, kinds: "all" })).cwd,
    spread: (await deploy(lab, { name: "spread", apps: 200, kinds: "all", spread: true })).cwd,
    alone: (await deploy(lab, { name: "alone", ...small })).cwd,
    crowded: (await deploy(lab, { name: "crowded", ...small })).cwd,
  };
  const crowd = Array.from({ length: 10_000 }, (_, index) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `foreign-${index}`, namespace: "crowded" },
    data: { a: "b" },
  }));
  writeFileSync(path.join(lab.scratch, "objects.json"), JSON.stringify(crowd));
  await lab.measure(floor("apply"));
  for (let round = 0; round < rounds; round++) {
    for (const [name, cwd] of Object.entries(folders)) samples.add(name, await lab.measure(PREVIEW, { cwd }));
  }
}

/** A first preview of the Gateway API's CRDs, if they lie beside the checkout. */
export async function previewGatewayApi(lab: Lab, samples: Samples): Promise<void> {
  const manifests = path.join(ROOT, "../shared/manifests/gateway-api");
  if (!existsSync(manifests)) return console.error("Skipping the Gateway API: ../shared/manifests is not there.");
  const cwd = path.join(lab.scratch, "gateway");
  mkdirSync(cwd, { recursive: true });
  writeFileSync(
    path.join(cwd, "stack.ts"),
    `import { run, yaml } from "keelson";\nnew yaml.ConfigGroup("gateway", { files: [${JSON.stringify(manifests)}] });\nrun({ name: "gateway" });\n`,
  );
  // kubectl diff exits with 1 when there are differences.
  samples.add("gateway kubectl", await lab.measure(kubectl("diff", manifests), { cwd, exitCode: 1 }));
  samples.add("gateway keelson", await lab.measure(keelson("preview"), { cwd }));
}

/** What the package adds to starting Node, and a small program to starting ts-node. */
export async function startUp(lab: Lab, samples: Samples): Promise<void> {
  const cwd = path.join(lab.scratch, "start-up");
  mkdirSync(cwd, { recursive: true });
  const compilerOptions = {
    target: "es2022",
    module: "commonjs",
    strict: true,
    skipLibCheck: true,
    types: ["node"],
    typeRoots: [path.join(ROOT, "node_modules/@types")],
  };
  writeFileSync(path.join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  writeFileSync(path.join(cwd, "empty.ts"), "");
  copyFileSync(path.join(ROOT, "packages/sdk/test/programs/shop.ts"), path.join(cwd, "stack.ts"));
  const tsNode = path.join(ROOT, "node_modules/ts-node/dist/bin.js");
  const runs = {
    node: ["-e", ""],
    require: ["-e", 'require("keelson")'],
    "ts-node empty": [tsNode, "empty.ts"],
    "ts-node program": [tsNode, "stack.ts", "graph"],
  };
  for (const [name, args] of Object.entries(runs))
    samples.add(name, await lab.measure([process.execPath, ...args], { cwd }));
}
