const libraries = [
  "core",
  "schema",
  "kinds",
  "sources",
  "values",
  "cluster",
  "readiness",
  "program",
  "policy",
  "engine",
  "sandbox",
  "rehearsal",
  "pods",
  "pulumi",
  "runner",
  "repository",
  "ui",
  "controller",
];

/** What each package may import, besides `data`. Data flows one way: program, graph, plan, apply, events, terminal. */
const mayImport = {
  data: [],
  http: [],
  core: [],
  schema: [],
  kinds: ["core"],
  sources: ["core", "kinds", "http"],
  values: ["core"],
  cluster: ["http"],
  readiness: [],
  program: ["core", "sources"],
  policy: ["core", "schema", "program"],
  engine: ["core", "schema", "sources", "cluster", "readiness", "program", "policy"],
  sandbox: ["http", "cluster"],
  pods: ["core", "cluster", "readiness"],
  rehearsal: ["core", "schema", "cluster", "readiness", "sandbox"],
  ui: ["core", "schema", "sources", "cluster", "engine"],
  pulumi: ["core", "kinds", "sources", "values", "program"],
  repository: ["core", "program", "engine", "runner"],
  runner: ["core", "schema", "sources", "cluster", "program", "policy", "engine", "sandbox", "pods", "pulumi"],
  controller: ["core", "cluster", "readiness", "program", "engine"],
  cli: libraries,
  sdk: [...libraries, "cli"],
  bench: [],
};

/** The folders of the engine. Each imports only those before it. Roles and features may import each other. */
const layers = [
  "model",
  "manifests",
  "refusals",
  "session",
  "state",
  "pipeline",
  "roles|features",
  "operations",
  "monitor",
];

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([name, allowed]) => ({
      name: `${name}-imports`,
      severity: "error",
      from: { path: `^packages/${name}/src/` },
      to: { path: "^packages/", pathNot: `^packages/(${[name, "data", ...allowed].join("|")})/` },
    })),
    ...layers.map((name, index) => ({
      name: `engine-${name}-imports`,
      severity: "error",
      from: { path: `^packages/engine/src/(${name})/` },
      to: { path: "^packages/engine/src/", pathNot: `^packages/engine/src/(${layers.slice(0, index + 1).join("|")})/` },
    })),
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "no-network-in-pure-packages",
      severity: "error",
      from: { path: "^packages/(data|core|kinds|readiness)/src/" },
      to: { dependencyTypes: ["core"], path: "^(node:)?(http|https|http2|net|tls|dgram|dns)$" },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "/generated/" },
    tsConfig: { fileName: "tsconfig.json" },
    tsPreCompilationDeps: true,
  },
};
