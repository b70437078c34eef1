import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { helm } from "keelson";
import { chartOf } from "./charts";
import { IMAGE, programPath, testKubeconfig } from "./stacks";

export { chartOf };

export const yamlOf = (...objects: object[]) =>
  objects.map((object) => `---\n${JSON.stringify(object, null, 1)}\n`).join("");

export const settings = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {v: "{{ .Values.v }}"}\n`;

export function hook(kind, name, events, { policy = "", weight = 0, script = {} } = {}) {
  const annotations = {
    "helm.sh/hook": events,
    "helm.sh/hook-weight": `${weight}`,
    "helm.sh/hook-delete-policy": policy,
  };
  const played = Object.fromEntries(Object.entries(script).map(([key, value]) => [`sandbox.keelson/${key}`, value]));
  const pod = { restartPolicy: "Never", containers: [{ name: "main", image: IMAGE }] };
  const bodies = {
    Job: {
      apiVersion: "batch/v1",
      spec: { backoffLimit: 0, template: { metadata: { annotations: played }, spec: pod } },
    },
    Pod: { spec: pod },
    Secret: { stringData: { token: "{{ .Values.token }}" } },
    PersistentVolumeClaim: { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
  };
  const metadata = { name, annotations: { ...annotations, ...(kind === "Pod" && played) } };
  return `---\n${JSON.stringify({ apiVersion: "v1", kind, metadata, ...bodies[kind] }, null, 1)}\n`;
}

export const withHooks = (...hooks: string[]) =>
  chartOf({ "templates/settings.yaml": settings, "templates/hooks.yaml": hooks.join("") });
export const release =
  (chart, values = {}, name = "demo") =>
  () =>
    void new helm.v4.Chart(name, { chart, name: "demo", values });

/** Runs the real helm in a stack's namespace. */
export async function runHelm({ namespace }: { namespace: string }, ...args: string[]): Promise<string> {
  const env = {
    ...process.env,
    KUBECONFIG: testKubeconfig(),
    KUBECACHEDIR: `${process.env.KEELSON_TEST_SCRATCH}/${namespace}`,
  };
  return (await promisify(execFile)(programPath("helm"), [...args, "--namespace", namespace], { env })).stdout;
}

export const managers = (object: any): string[] =>
  [
    ...new Set<string>(
      object.metadata.managedFields.filter(({ subresource }) => !subresource).map(({ manager }) => manager),
    ),
  ].sort();

export const messages = ({ events }): string[] =>
  events
    .splice(0)
    .flatMap(({ type, severity, message }) => (type === "message" && severity === "info" ? [message] : []));
