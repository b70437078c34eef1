/**
 * Makes Pulumi's packages resolve to Keelson in a test runner: `mocha -r keelson/register`, `node -r keelson/register`,
 * or jest's `setupFiles`.
 * @module keelson/register
 */
import { entryPoint, nearestModule, redirectRequires } from "@keelson/program";
import type * as Pulumi from "@keelson/pulumi";

declare const jest: { doMock(name: string, factory: () => object, options: { virtual: boolean }): void } | undefined;

const { pulumiModules, redirectEsImports } = entryPoint("pulumi") as typeof Pulumi;
const modules = pulumiModules(entryPoint("index"));

// jest has a module loader of its own, and gives each module this object.
if (typeof jest === "object") {
  for (const [name, exports] of modules) jest.doMock(name, () => exports, { virtual: true });
} else {
  redirectRequires((specifier) =>
    specifier.startsWith("@pulumi/") && !specifier.endsWith(".json") ? nearestModule(modules, specifier) : undefined,
  );
  redirectEsImports(modules);
}
