import path from "node:path";
import { type HelmRecord, KeelsonError, errorMessage, parseJson } from "@keelson/core";
import { capturingObjects } from "./capture";
import { ClusterProxy, type ClusterView } from "./cluster-proxy";
import { recordObject, recordText } from "./record";
import { flag, type Workspace } from "./workspace";

/** What helm is asked to render. */
export interface RenderInput {
  name: string;
  namespace: string;
  /** The chart's folder or archive. */
  location: string;
  /** The values as YAML. Helm reads them from a pipe, since they may be secret. */
  values: string;
  /** More values, as flags. None is secret. */
  flags: readonly string[];
}

/** `.Release.Revision` and `.Release.IsUpgrade`. An installation is revision 1. */
export interface Revision {
  number: number;
  isUpgrade: boolean;
}

const commonFlags = ({ namespace, flags }: RenderInput): string[] => [
  ...flag("namespace", namespace),
  "--values=-",
  ...flags,
];

/** Runs `helm template`, which knows no cluster, and gives what it printed. */
export async function renderOffline(workspace: Workspace, input: RenderInput, flags: string[]): Promise<string> {
  return workspace.helm(["template", ...commonFlags(input), ...flags], [input.name, input.location], {
    input: input.values,
  });
}

export interface DryRun {
  record: HelmRecord;
  /** The objects and the hooks. */
  text: string;
  existenceChecks: number;
}

/** Has helm dry-run an installation or an upgrade against a view of the cluster. Each run of helm gets a new one. */
export async function renderOnCluster(
  workspace: Workspace,
  input: RenderInput,
  newView: () => ClusterView,
  { number, isUpgrade }: Revision,
  { looksUp }: { looksUp: boolean },
): Promise<DryRun> {
  const { name, namespace, location } = input;
  const [major = 0, minor = 0] = await workspace.version();
  const connects = major > 3 || minor >= 13;
  if (looksUp && !connects)
    throw new KeelsonError(
      `The chart uses lookup or random values, which need helm 3.13 or later, and this is ${major}.${minor}. Upgrade helm.`,
    );
  const chart = { metadata: { name, version: "0.0.0" } };
  const previous = { name, namespace, version: number - 1, info: { status: "deployed" }, chart };
  const flags = [
    ...(isUpgrade ? ["upgrade", "--reset-values"] : ["install", "--skip-crds"]),
    connects ? "--dry-run=server" : "--dry-run",
    // Validity is for the plan to judge.
    "--disable-openapi-validation",
    "--output=json",
    ...commonFlags(input),
  ];

  const run = async (more: string[] = [], env: NodeJS.ProcessEnv = {}): Promise<DryRun> => {
    const proxy = new ClusterProxy(newView(), isUpgrade ? [recordObject(previous)] : []);
    try {
      const kubeconfig = path.join(workspace.folder, await workspace.write(await proxy.listen()));
      const own = { KUBECONFIG: kubeconfig, KUBECACHEDIR: `${kubeconfig}-cache`, HELM_QPS: "1000" };
      const printed = await workspace.helm([...flags, ...more], [name, location], {
        env: { ...own, ...env },
        input: input.values,
      });
      // Notices may come before the document.
      const record = parseJson(printed.slice(printed.search(/^\{/m))) as HelmRecord;
      if (proxy.failure) throw proxy.failure;
      return { record, text: recordText(record), existenceChecks: proxy.existenceChecks };
    } catch (error) {
      throw proxy.failure ?? error;
    } finally {
      proxy.close();
    }
  };

  try {
    return await run();
  } catch (error) {
    // Helm refuses a kind that is not served yet, as when a template brings its CRD. A post-renderer comes before that check.
    if (!/unable to (build kubernetes objects|continue with (install|update))/i.test(errorMessage(error))) throw error;
    const { result, objects } = await capturingObjects(workspace, major, run);
    return { ...result, text: recordText({ ...result.record, manifest: `${objects}\n`.replace(/\n\n$/, "\n") }) };
  }
}
