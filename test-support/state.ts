import { gunzipSync, gzipSync } from "node:zlib";
import { ConfigMap, Deployment, type Result, type Stack } from "keelson";
import { Owner } from "../packages/engine/src/model/owner";
import { type Proxy, type ProxiedRequest, type Rule } from "./stacks";
import { startProxy, testCluster, testKubeconfig, testStack, until, workload } from "./stacks";

export * from "./stacks";

let connection: ReturnType<typeof testCluster> | undefined;

/** A request as the administrator. What is not found is undefined. */
export async function api(method: string, path: string, body?: object): Promise<any> {
  const headers = method === "PATCH" ? { "content-type": "application/merge-patch+json" } : undefined;
  return (await (connection ??= testCluster()))
    .request({ method: method as "GET", path, body, headers })
    .catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
}

const proxies: Proxy[] = [];
afterAll(() => Promise.all(proxies.map((proxy) => proxy.close())));

/** A proxy that is closed when the test file ends. */
export async function proxy(rule?: Rule, kubeconfig = testKubeconfig()): Promise<Proxy> {
  const started = await startProxy(kubeconfig, rule);
  proxies.push(started);
  return started;
}

/** A promise, and the function that fulfils it. */
export function latch() {
  let open!: () => void;
  return Object.assign(new Promise<void>((resolve) => (open = resolve)), { open: () => open() });
}

export const isWrite = ({ method, url }: ProxiedRequest) => method !== "GET" && !url.includes("dryRun");

/** Whether it really writes to an object whose path ends so. */
export const writes = (request: ProxiedRequest, end: string) =>
  isWrite(request) && request.url.split("?")[0]!.endsWith(end);

/** A program of ConfigMaps, each with one value. */
export const maps = (values: Record<string, string>) => () => {
  for (const [name, value] of Object.entries(values)) new ConfigMap(name, { data: { value } });
};

/** A Deployment that fails at once, and for good. */
export const broken = (name = "broken") => new Deployment(name, { spec: workload(name, { image: "NOT A NAME" }) });

/** `1 ok`, `2 failed`, … */
export async function history(stack: Stack): Promise<string[]> {
  return (await stack.revisions()).revisions.map(({ number, ok }) => `${number} ${ok ? "ok" : "failed"}`);
}

/** A test stack whose state is in its own namespace, with ways to look at that state. */
export async function stateful(options: Parameters<typeof testStack>[0] = {}) {
  const made = await testStack(options);
  const { name, namespace } = made;
  const stateNamespace = options.stateNamespace ?? namespace;
  const owner = new Owner(stateNamespace, name, "default");
  const secrets = `/api/v1/namespaces/${stateNamespace}/secrets`;
  const leasePath = `/apis/coordination.k8s.io/v1/namespaces/${stateNamespace}/leases/${owner.stateName}`;
  const decoded = (text: string) => Buffer.from(text, "base64");
  const stack: typeof made.with = (program, more) => made.with(program, { stateNamespace, ...more });
  /** Makes the lock of a run that has died look like one that expires in a moment. */
  const ageLease = () => api("PATCH", leasePath, { spec: { leaseDurationSeconds: 1 } });

  return {
    ...made,
    with: stack,
    owner,
    leasePath,
    ageLease,
    headPath: `${secrets}/${owner.stateName}`,
    lease: () => api("GET", leasePath),
    /** The namespace's ConfigMaps, as `maps` takes them. */
    async values(): Promise<Record<string, string>> {
      const { items } = await api("GET", `/api/v1/namespaces/${namespace}/configmaps`);
      const ours = items.filter(
        ({ metadata }: any) => metadata.name !== "kube-root-ca.crt" && !metadata.labels?.["keelson/state"],
      );
      return Object.fromEntries(ours.map(({ metadata, data }: any) => [metadata.name, data?.value]));
    },
    /** The names of the state Secrets, with `state` for the long part that they share. */
    async stateSecrets(): Promise<string[]> {
      const { items } = await api("GET", `${secrets}?labelSelector=keelson/state-of=${owner.hash}`);
      return items.map(({ metadata }: any) => metadata.name.replace(owner.stateName, "state")).sort();
    },
    /** The inventory, if it has no shards. */
    async inventory() {
      const head = await api("GET", `${secrets}/${owner.stateName}`);
      return head && JSON.parse(gunzipSync(decoded(head.data.content)).toString());
    },
    /** Overwrites parts of the inventory's Secret or, with a suffix such as `-r1`, of a revision's. */
    tamper({ head, content }: { head?: string; content?: string }, suffix = "") {
      const data = {
        head: head === undefined ? undefined : Buffer.from(head).toString("base64"),
        content: content === undefined ? undefined : gzipSync(content).toString("base64"),
      };
      return api("PATCH", `${secrets}/${owner.stateName}${suffix}`, { data });
    },
    /** Moves the stack's expiry into the past. */
    async expire() {
      const inventory = await this.inventory();
      await this.tamper({
        content: JSON.stringify({ ...inventory, expiry: { ...inventory.expiry, time: "2020-01-01T00:00:00.000Z" } }),
      });
    },
    /**
     * Runs a command that dies at the first request that `moment` picks: nothing after it reaches the server.
     * That request does, unless `lands` is false; those before it follow the rule `before`. Resolves to whether the moment came.
     */
    async killed(
      run: (connection: { kubeconfig: string; signal: AbortSignal }) => Promise<Result>,
      moment: (request: ProxiedRequest) => boolean,
      { lands = true, before }: { lands?: boolean; before?: Rule } = {},
    ): Promise<boolean> {
      const stop = new AbortController();
      let last: ProxiedRequest | undefined;
      const route = await proxy((request) => {
        // The one failure that is not retried, so that the dead run's remains are soon out of the way.
        if (last) return (stop.abort(), { status: 400 });
        if (!moment(request)) return before?.(request);
        last = request;
        return lands ? "lose" : "drop";
      });
      await run({ kubeconfig: route.kubeconfig, signal: stop.signal });
      if (lands && last) await until(() => last!.status);
      await route.close();
      if (last) await ageLease();
      return last !== undefined;
    },
  };
}
