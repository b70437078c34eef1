const libraries = ["core", "schema", "kinds", "sources", "cluster", "readiness", "engine", "sandbox"];

/** What each package may import. Data flows one way: program, graph, plan, apply, events, terminal. */
const mayImport = {
  core: [],
  schema: [],
  kinds: ["core"],
  sources: ["core", "kinds"],
  cluster: [],
  readiness: [],
  engine: ["core", "schema", "cluster", "readiness"],
  sandbox: ["cluster"],
  cli: libraries,
  sdk: [...libraries, "cli"],
  bench: [],
};

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([name, allowed]) => ({
      name: `${name}-imports`,
      severity: "error",
      from: { path: `^packages/${name}/src/` },
      to: { path: "^packages/", pathNot: `^packages/(${[name, ...allowed].join("|")})/` },
    })),
    {
      name: "no-network-in-pure-packages",
      severity: "error",
      from: { path: "^packages/(core|kinds|readiness)/src/" },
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
