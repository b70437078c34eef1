import type { Config } from "jest";

const common: Config = {
  transform: { "\\.m?[jt]s$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  // Several dependencies are ESM-only, and jest runs CommonJS.
  transformIgnorePatterns: ["/node_modules/(typescript|jiti|prettier)/", "<rootDir>/dist/"],
  moduleNameMapper: {
    "^@keelson/([a-z]+)$": "<rootDir>/packages/$1/src/index.ts",
    "^@test-support/(.+)$": "<rootDir>/test-support/$1.ts",
    "^keelson$": "<rootDir>/packages/sdk/src/index.ts",
    "^keelson/patterns$": "<rootDir>/packages/sdk/src/patterns/index.ts",
    "^keelson/(testing|policy)$": "<rootDir>/packages/sdk/src/$1.ts",
  },
  modulePathIgnorePatterns: ["<rootDir>/dist/"],
  // Each use of a global inside jest's context is a slow call. These are passed to each module instead; Date is not,
  // since fake timers replace it.
  sandboxInjectedGlobals: [
    "Array",
    "BigInt",
    "JSON",
    "Map",
    "Math",
    "Number",
    "Object",
    "Promise",
    "Reflect",
    "Set",
    "String",
    "Symbol",
  ],
  testEnvironmentOptions: { globalsCleanup: "off" },
  runtime: "<rootDir>/test-support/jest/runtime.cjs",
};

const support = "<rootDir>/test-support/jest";

const config: Config = {
  globalSetup: `${support}/setup-environment.ts`,
  // The tests of a file start together and share two cores, so one may last as long as its whole file.
  testTimeout: 300_000,
  // Most tests wait on the cluster, so more workers than cores pay off.
  maxWorkers: 3,
  maxConcurrency: 20,
  collectCoverageFrom: ["packages/{core,engine}/src/**/*.ts"],
  coverageReporters: ["text-summary"],
  projects: [
    {
      ...common,
      displayName: "unit",
      testMatch: ["<rootDir>/packages/*/test/**/*.test.ts"],
      testPathIgnorePatterns: ["\\.(cluster|node)\\.test\\.ts$"],
    },
    {
      ...common,
      displayName: "cluster",
      globalSetup: `${support}/setup-cluster.ts`,
      globalTeardown: `${support}/teardown-cluster.ts`,
      testMatch: ["<rootDir>/packages/*/test/**/*.(cluster|node).test.ts"],
    },
  ],
};

export default config;
