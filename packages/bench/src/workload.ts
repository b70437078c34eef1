import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string };
}

export interface Workload {
  /** The stack's name, and its namespace or the stem of its namespaces. */
  name: string;
  apps: number;
  /** `data` leaves each app its ConfigMap and Secret only, for sizes at which the server would be the limit. */
  kinds: "all" | "data" | "configMaps";
  /** Gives each app a namespace of its own. */
  spread?: boolean;
  /** The value in the first app's ConfigMap. */
  edition?: number;
}

export const appNamespace = ({ name, spread }: Workload, app: number): string => (spread ? `${name}-${app}` : name);

export function workloadManifests(workload: Workload): Manifest[] {
  return Array.from({ length: workload.apps }, (_, index) => {
    const name = `app-${index}`;
    const labels = { app: name };
    const metadata = { name, namespace: appNamespace(workload, index) };
    const container = {
      name: "app",
      image: "nginx:1.28",
      envFrom: [{ configMapRef: { name } }, { secretRef: { name } }],
    };
    const template = { metadata: { labels }, spec: { serviceAccountName: name, containers: [container] } };
    const data = [
      {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata,
        data: { edition: String(index === 0 ? (workload.edition ?? 0) : 0) },
      },
      { apiVersion: "v1", kind: "Secret", metadata, stringData: { password: `password-${index}` } },
    ];
    if (workload.kinds !== "all") return workload.kinds === "data" ? data : data.slice(0, 1);
    return [
      { apiVersion: "v1", kind: "ServiceAccount", metadata },
      ...data,
      { apiVersion: "v1", kind: "Service", metadata, spec: { selector: labels, ports: [{ port: 80 }] } },
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata,
        spec: { replicas: 0, selector: { matchLabels: labels }, template },
      },
    ];
  }).flat();
}

/** The program text that declares the workload's objects, as a user would write it. */
function declarations({ name, apps, kinds, spread, edition = 0 }: Workload, serviceMetadata = "metadata"): string {
  const rest = `
  const labels = { app: name };
  new ServiceAccount(name, { metadata });
  new Service(name, { ${serviceMetadata}, spec: { selector: labels, ports: [{ port: 80 }] } });
  const container = { name: "app", image: "nginx:1.28", envFrom: [{ configMapRef: { name } }, { secretRef: { name } }] };
  const template = { metadata: { labels }, spec: { serviceAccountName: name, containers: [container] } };
  new Deployment(name, { metadata, spec: { replicas: 0, selector: { matchLabels: labels }, template } });`;
  const secret = "\n  new Secret(name, { metadata, stringData: { password: `password-${index}` } });";
  return `for (let index: number = 0; index < ${apps}; index++) {
  const name = \`app-\${index}\`;
  const metadata = { name, namespace: \`${name}${spread ? "-${index}" : ""}\` };
  new ConfigMap(name, { metadata, data: { edition: String(index === 0 ? ${edition} : 0) } });${kinds === "configMaps" ? "" : secret}${kinds === "all" ? rest : ""}
}`;
}

export const workloadProgram = (workload: Workload): string =>
  `import { ConfigMap, Deployment, Secret, Service, ServiceAccount, run } from "keelson";

${declarations(workload)}
run({ name: "${workload.name}" });
`;

/** Pulumi would wait for the Services' endpoints, and there are no pods. */
export const pulumiProgram = (workload: Workload): string =>
  `import { Deployment } from "@pulumi/kubernetes/apps/v1";
import { ConfigMap, Secret, Service, ServiceAccount } from "@pulumi/kubernetes/core/v1";

${declarations(workload, 'metadata: { ...metadata, annotations: { "pulumi.com/skipAwait": "true" } }')}
`;

/** Writes the workload in each tool's form, and returns the folder. */
export function writeWorkload(workload: Workload, scratch: string): string {
  const folder = path.join(scratch, workload.name);
  const manifests = workloadManifests(workload);
  const yaml = manifests.map((manifest) => `---\n${JSON.stringify(manifest)}\n`).join("");
  mkdirSync(path.join(folder, "chart/templates"), { recursive: true });
  const files = {
    "stack.ts": workloadProgram(workload),
    "objects.json": JSON.stringify(manifests),
    "objects.yaml": yaml,
    "chart/Chart.yaml": "apiVersion: v2\nname: bench\nversion: 1.0.0\n",
    "chart/templates/objects.yaml": yaml,
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(path.join(folder, name), content);
  return folder;
}
