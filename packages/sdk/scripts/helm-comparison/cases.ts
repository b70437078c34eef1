import { existsSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { load } from "js-yaml";

/** A chart, and the values to install it with. */
export interface Case {
  title: string;
  chart: string;
  valueFiles: string[];
}

/** Each chart in a folder: with its defaults, and with each `ci/*-values.yaml`, as chart-testing has them. */
export function findCases(folder: string): Case[] {
  return readdirSync(folder)
    .map((name) => path.resolve(folder, name))
    .filter((chart) => existsSync(path.join(chart, "Chart.yaml")))
    .flatMap((chart) => {
      const ci = path.join(chart, "ci");
      const files = existsSync(ci) ? readdirSync(ci).filter((name) => /\.ya?ml$/.test(name)) : [];
      const title = path.basename(chart);
      return [
        { title, chart, valueFiles: [] },
        ...files.map((name) => ({ title: `${title} with ${name}`, chart, valueFiles: [path.join(ci, name)] })),
      ];
    });
}

/** Whether a chart may add APIs or webhooks, which would change what other charts see. */
export function changesCluster({ chart }: Case): boolean {
  return readdirSync(chart, { recursive: true, encoding: "utf8" }).some(
    (name) =>
      /(^|\/)crds\/|\.tgz$/.test(name) ||
      (name.endsWith(".yaml") &&
        /^kind: (CustomResourceDefinition|APIService|\w+WebhookConfiguration)/m.test(
          readFileSync(path.join(chart, name), "utf8"),
        )),
  );
}

/** Values that change most charts' objects: an annotation in each place where the defaults have room for one. */
export function upgradeValues(chart: string): Record<string, unknown> {
  const overrides = (values: object): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(values).flatMap(([key, value]: [string, unknown]) => {
        // A StatefulSet's claim templates can't change.
        if (typeof value !== "object" || value === null || Array.isArray(value) || /persist|volume/i.test(key))
          return [];
        const inner = /^(pod|deployment)?annotations$/i.test(key)
          ? { "example.com/upgraded": "yes" }
          : overrides(value);
        return Object.keys(inner).length > 0 ? [[key, inner]] : [];
      }),
    );
  return overrides(load(readFileSync(path.join(chart, "values.yaml"), "utf8"), { json: true }) ?? {});
}
