import { once } from "node:events";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { createIdentity } from "../../../../sandbox/src/certificate";

type Verdict = { patch?: object[]; denial?: string };

/** A real admission webhook on loopback. `review` gives the answer's fields; while `up` is false, calls are cut. */
export async function startWebhook(review: (object: any) => Verdict | Promise<Verdict>) {
  const identity = createIdentity();
  const state = { up: true, cut: 0 };
  const server = https.createServer(identity, async (request, response) => {
    if (!state.up) return void (state.cut++, response.writeHead(503).end());
    const { apiVersion, kind, request: asked } = (await json(request)) as any;
    const { patch, denial } = await review(asked.object);
    const answer = {
      uid: asked.uid,
      allowed: !denial,
      ...(denial && { status: { message: denial } }),
      ...(patch && { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") }),
    };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response: answer }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const caBundle = Buffer.from(identity.cert).toString("base64");

  /** A configuration that sends it one resource of one namespace, for objects with the label `hooked`. */
  const configuration = (
    type: "Mutating" | "Validating",
    namespace: string,
    resource: string,
    client: object = { caBundle },
  ) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: `${type}WebhookConfiguration`,
    metadata: { name: namespace },
    webhooks: [
      {
        name: "hook.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { url, ...client },
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        objectSelector: { matchLabels: { hooked: "yes" } },
        rules: [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["CREATE", "UPDATE"], resources: [resource] }],
      },
    ],
  });
  return { state, caBundle, configuration, close: () => server.close().closeAllConnections() };
}

export const HOOKED = { labels: { hooked: "yes" } };
