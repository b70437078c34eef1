export const labels = { app: "web" };

/** A valid Deployment, with more fields for its container, its pod and its spec. */
export function deployment(container: object = {}, pod: object = {}, spec: object = {}): any {
  const containers = [{ name: "web", image: "nginx", ...container }];
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, ...pod } },
      ...spec,
    },
  };
}

/** The CRD of example.com/v1 Widget, with this schema for its spec. */
export function widgetCrd(spec: object, kind = "Widget", group = "example.com"): any {
  const plural = `${kind.toLowerCase()}s`;
  const status = { type: "object", properties: { phase: { type: "string" } } };
  const openAPIV3Schema = { type: "object", properties: { spec, status } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural, shortNames: ["wd"] },
      versions: [
        { name: "v1alpha1", served: false, storage: false, schema: { openAPIV3Schema } },
        { name: "v1", served: true, storage: true, subresources: { status: {} }, schema: { openAPIV3Schema } },
      ],
    },
  };
}

export const widgetSpec = {
  type: "object",
  required: ["size", "mode"],
  properties: {
    size: { type: "integer", description: "How many there are." },
    mode: { type: "string", enum: ["Fast", "Safe"], default: "Safe" },
    port: { "x-kubernetes-int-or-string": true },
    extra: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
    "snake_and-dash": { type: "string", nullable: true },
    parts: {
      type: "array",
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["id"],
      items: { type: "object", required: ["id"], properties: { id: { type: "string" } } },
    },
  },
};
