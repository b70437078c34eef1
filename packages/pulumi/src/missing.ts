import { KeelsonError, isRecord } from "@keelson/core";

/** The names that module loaders, `await` and test runners probe for. */
const PROBES =
  /^(__.*|\$\$.*|then|default|toJSON|inspect|constructor|nodeType|tagName|asymmetricMatch|_isMockFunction|module\.exports)$/;

const REMEDIES: [RegExp, string][] = [
  [/^kubernetes\.helm\b/, "Use helm.v3.Chart, helm.v3.Release or helm.v4.Chart."],
  [/^kubernetes\..*List$/, "Declare each item by itself."],
  [
    /^kubernetes\.\w+\.v\d/,
    "Check its spelling. For a version that Kubernetes 1.30 no longer serves, use the current one, and for a newer kind apiextensions.CustomResource.",
  ],
  [/^pulumi\.(runtime|provider)\b/, "It belongs to Pulumi's engine."],
  [/^tls\.getCertificate/, "Pass the certificate as config."],
];

function missing(path: string): KeelsonError {
  const remedy = REMEDIES.find(([pattern]) => pattern.test(path))?.[1] ?? "Check its spelling.";
  return new KeelsonError(`Keelson has no ${path}. ${remedy}`);
}

/** Stands for a name that Keelson lacks. Nothing is an instance of it, and any use of it names it. */
function standIn(path: string): unknown {
  const refuse = (): never => {
    throw missing(path);
  };
  return new Proxy(function () {}, {
    apply: refuse,
    construct: refuse,
    get(target, key) {
      if (key === Symbol.hasInstance || key === "isInstance") return () => false;
      if (key === Symbol.toPrimitive) return refuse;
      return typeof key === "symbol" || key === "prototype" || PROBES.test(key)
        ? Reflect.get(target, key)
        : standIn(`${path}.${key}`);
    },
  });
}

/** A namespace in which a missing name gives a clear error, where `undefined` would give a TypeError. */
export function explainingMissing<T extends object>(namespace: T, path: string): T {
  const inner = new Map<string, object>();
  // A frozen namespace may not answer with anything but its own values, so the proxy stands on a copy.
  const copy = Object.fromEntries(Object.entries(namespace));
  return new Proxy(Object.defineProperty(copy, "__esModule", { value: true }), {
    get(target, key) {
      if (typeof key === "symbol" || PROBES.test(key)) return Reflect.get(target, key);
      const member: unknown = Reflect.get(target, key) ?? Reflect.get(namespace, key);
      if (member === undefined && !(key in namespace)) return standIn(`${path}.${key}`);
      if (!isRecord(member) || !/^[a-z]/.test(key)) return member;
      if (!inner.has(key)) inner.set(key, explainingMissing(member, `${path}.${key}`));
      return inner.get(key);
    },
  }) as T;
}
