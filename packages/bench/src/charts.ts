import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { HEAD, table, timesFaster } from "./figures";
import type { Lab } from "./lab";
import { PREVIEW } from "./scale";
import { Samples, keelson } from "./tools";

/** The chart with large CRDs. Every other chart in the folder counts as small. */
const LARGE = "kube-prometheus-stack";

const DIFF = "kubectl diff --server-side --force-conflicts -f -";
/**
 * Pipes a rendering into kubectl diff, which exits with 1 for any random value. A failure to render is still a failure.
 */
const piped = (render: string): string =>
  `${render} | ${DIFF}; status=(\${PIPESTATUS[@]}); ((status[0] == 0 && status[1] <= 1))`;
const TEMPLATE = "helm template {} charts/{} -n $NAMESPACE -f {}.yaml --include-crds --no-hooks";

/** Deploys the charts as one stack, and writes the same releases for Helm and helmfile. */
async function deploy(lab: Lab, namespace: string, folder: string, names: readonly string[]): Promise<string> {
  const cwd = path.join(lab.scratch, namespace);
  mkdirSync(cwd);
  cpSync(folder, path.join(cwd, "charts"), { recursive: true });
  for (const name of names) {
    const values = path.join(folder, `${name}.yaml`);
    writeFileSync(path.join(cwd, `${name}.yaml`), existsSync(values) ? readFileSync(values) : "{}");
  }
  const releases = names.map((name) => ({ name, namespace, chart: `./charts/${name}`, values: [`${name}.yaml`] }));
  const files = {
    names: names.join("\n"),
    "helmfile.yaml": `releases: ${JSON.stringify(releases)}\n`,
    "stack.ts": `import { helm, run } from "keelson";
for (const { name, namespace, chart, values } of ${JSON.stringify(releases)})
  new helm.v4.Chart(name, { chart, namespace, valueYamlFiles: values });
run({ name: "${namespace}" });
`,
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(path.join(cwd, name), content);
  await lab.send("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  // With -n, kubectl would refuse the objects that a chart puts in kube-system.
  await lab.measure(["kubectl", "config", "set-context", "--current", "--namespace", namespace]);
  await lab.measure(keelson("up", "--skip-await"), { cwd });
  return cwd;
}

/** Unchanged previews of other people's charts. The folder has one unpacked chart in each subfolder, and perhaps its values beside it. */
export async function previewCharts(lab: Lab, rounds: number, folder: string): Promise<string> {
  const names = readdirSync(folder).filter((name) => existsSync(path.join(folder, name, "Chart.yaml")));
  const small = names.filter((name) => name !== LARGE);
  const hasHelmfile = !spawnSync("helmfile", ["--version"], { env: lab.env }).error;
  if (!hasHelmfile) console.error("helmfile is left out: it is not on the PATH.");
  const sets = [
    {
      ...{ namespace: "large", title: LARGE, names: names.filter((name) => name === LARGE) },
      peers: [
        {
          title: "`helm template` piped into `kubectl diff`",
          script: piped(TEMPLATE.replaceAll("{}", LARGE)),
          factor: 6,
        },
      ],
    },
    {
      ...{ namespace: "small", title: `${small.length} small charts`, names: small },
      peers: [
        { title: "`helm template`, two at a time", script: `xargs -a names -P 2 -I {} ${TEMPLATE}`, factor: 1 },
        ...(hasHelmfile
          ? [
              {
                title: "`helmfile template` piped into `kubectl diff`",
                script: piped("helmfile template --skip-deps --include-crds --no-hooks"),
                factor: 5,
              },
            ]
          : []),
      ],
    },
  ];
  const samples = new Samples();
  const rows: string[][] = [];
  for (const { namespace, title, names: own, peers } of sets.filter((set) => set.names.length > 0)) {
    const options = { cwd: await deploy(lab, namespace, folder, own), env: { NAMESPACE: namespace } };
    for (let round = 0; round < rounds; round++) {
      for (const peer of peers) samples.add(peer.title, await lab.measure(["bash", "-c", peer.script], options));
      samples.add(title, await lab.measure(PREVIEW, options));
    }
    for (const peer of peers)
      rows.push([
        `Unchanged \`preview\` of ${title}, against ${peer.title}`,
        ...timesFaster(samples.of(title)!, samples.of(peer.title)!, peer.factor),
      ]);
  }
  return table(HEAD, rows);
}
