import { realpathSync } from "node:fs";
import Module, { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Fields, KeelsonError, formatLocation } from "@keelson/core";
import { attempt } from "../cache-folder";
import type { CompiledFile, Link, PulumiRuntime } from "../compiler/types";
import type { ModuleAliases } from "../module-aliases";
import { compile, reply, resolveImports } from "./compiled";
import { bind, emptyNamespace, markedAsEsModule, member, namespaceOf } from "./namespaces";
import { mapStackTraces, syntaxError, toFunction } from "./stack-traces";
import type { Resolution } from "../compiler/types";

/** What the files of one program or policy pack share. */
export interface Loader {
  modules: ModuleRegistry;
  aliases: ModuleAliases;
  pulumi?: PulumiRuntime | undefined;
  compiled: Map<string, CompiledFile>;
}

/** A file of the user's. Keelson runs these itself, since Node 20 has no hook that would leave the rest of the process alone. */
interface UserModule {
  file: string;
  compiled: CompiledFile;
  loader: Loader;
  digest: string;
  commonJs: Module;
  /** What `module.exports` is until the file assigns it. */
  emptyExports: unknown;
  /** The exports of an ES module. */
  namespace: Fields;
  status: "new" | "running" | "done" | { error: unknown };
  /** Settles when the module has ended, if it or one of its imports has a top-level await. Other imports run meanwhile. */
  ends?: Promise<unknown> | undefined;
  /** The module that this one is loading. A chain of these that comes back to its start is a cycle. */
  waitsFor?: UserModule | undefined;
  /** Called when the module stops running. */
  listeners: (() => void)[];
}

/** Loading, as steps that `require` runs at once and `import` awaits. Each yields a promise, and is given its value. */
type Steps<T> = Generator<Promise<unknown>, T, unknown>;

/** The files that one run has loaded, by path. A file runs once in each registry. */
export type ModuleRegistry = Map<string, UserModule>;

/** For a Pulumi project: the ES modules that Node has loaded ahead of the program, by file. */
const esLibraries = new Map<string | undefined, Fields>();

/** Whether one of a registry's files has changed since it ran. */
export const isOutdated = (modules: ModuleRegistry): boolean =>
  [...modules.values()].some(({ file, digest }) => reply("readFile", file) !== digest);

/** The digest of each file that has run, in that order. */
export const moduleDigests = (modules: ModuleRegistry): string[] => [...modules.values()].map(({ digest }) => digest);

/** The installed packages that a registry's own files import. Node loads those, once for the whole process. */
export const importedPackages = (modules: ModuleRegistry): Resolution[] =>
  [...modules.values()].flatMap(({ compiled }) =>
    Object.values(compiled.resolved).flatMap((found) => (found?.isPackage ? [found] : [])),
  );

const isTypeScript = (file: string): boolean => /\.([cm]?ts|tsx)$/.test(file);

const isUsers = (file: string): boolean =>
  isTypeScript(file) || (/\.[cm]?js$/.test(file) && !file.split(path.sep).includes("node_modules"));

function moduleAt(file: string, loader: Loader): UserModule {
  const { modules } = loader;
  if (modules.has(file)) return modules.get(file)!;
  if (!loader.compiled.has(file)) {
    const result = compile(file, loader.pulumi);
    if ("error" in result) throw new KeelsonError(`${formatLocation({ file })} can't be compiled. ${result.error}`);
    for (const [name, one] of Object.entries(result.files))
      if (!loader.compiled.has(name)) loader.compiled.set(name, one);
  }
  const compiled = loader.compiled.get(file)!;
  if (compiled.syntaxError) throw syntaxError(compiled.syntaxError.message, file, compiled.syntaxError.line);
  if (compiled.mappings) mapStackTraces(file, compiled.mappings);
  const commonJs = Object.assign(new Module(file), { filename: file });
  const [digest, namespace, emptyExports] = [reply("readFile", file), emptyNamespace(), commonJs.exports as unknown];
  modules.set(file, {
    file,
    compiled,
    loader,
    digest,
    commonJs,
    emptyExports,
    namespace,
    status: "new",
    listeners: [],
  });
  return modules.get(file)!;
}

/** The file that an import leads to, and whether Keelson is to run it. */
function locate({ file: from, compiled }: UserModule, given: string): { file: string | undefined; isOwn: boolean } {
  if (isBuiltin(given)) return { file: undefined, isOwn: false };
  const specifier = given.startsWith("file:") ? fileURLToPath(given) : given;
  const known = Object.hasOwn(compiled.resolved, specifier) ? compiled.resolved : resolveImports(from, [specifier]);
  const found = known[specifier];
  if (found && !found.isPackage) return { file: found.file, isOwn: isUsers(found.file) };
  const file = attempt(() => createRequire(from).resolve(specifier)) ?? found?.file;
  return { file, isOwn: file !== undefined && isTypeScript(file) };
}

/** Node's own `import()`, as if that file called it. */
function importNatively(from: string, specifier: string): Promise<unknown> {
  const stub = new Module(from) as Module & { _compile(code: string, file: string): void };
  stub._compile("module.exports = (specifier) => import(specifier);", from);
  return (stub.exports as (specifier: string) => Promise<unknown>)(specifier);
}

/** Under `module: preserve`, a file may have both imports and `export =`. */
const hasAssignedExports = ({ commonJs, emptyExports }: UserModule): boolean => commonJs.exports !== emptyExports;

const exportsOf = (module: UserModule): unknown =>
  module.compiled.esModule && !hasAssignedExports(module)
    ? markedAsEsModule(module.namespace)
    : module.commonJs.exports;

/**
 * Loads what a file imports, and gives its namespace.
 * @param unfinished collects what has yet to end. Without it, nothing can be waited for.
 */
function* importFrom(from: UserModule, specifier: string, unfinished?: Promise<unknown>[]): Steps<Fields> {
  const canWait = unfinished !== undefined;
  const asNode = from.compiled.esModule?.isDeclared ?? true;
  const alias = from.loader.aliases(specifier);
  if (alias) return namespaceOf(alias, true);
  const { file, isOwn } = locate(from, specifier);
  if (isOwn) {
    const target = moduleAt(file!, from.loader);
    yield* evaluate(target, from, canWait);
    if (target.ends) unfinished?.push(target.ends);
    const isEsModule = target.compiled.esModule && !hasAssignedExports(target);
    return isEsModule ? target.namespace : namespaceOf(target.commonJs.exports, asNode);
  }
  const load = (): unknown => createRequire(from.file)(file ?? specifier);
  if (file?.endsWith(".json")) return asNode ? { default: load() } : namespaceOf(load(), true);
  if (!canWait) return namespaceOf(load(), asNode);
  const namespace = (yield importNatively(from.file, specifier).catch((error: NodeJS.ErrnoException) => {
    // Node wants an ending, and knows nothing of `paths`.
    if (!file || !/^ERR_(MODULE_NOT_FOUND|UNSUPPORTED_DIR_IMPORT)$/.test(error.code ?? "")) throw error;
    return importNatively(from.file, pathToFileURL(file).href);
  })) as Fields;
  const isCommonJs = file !== undefined && createRequire(from.file).cache[file]?.exports === namespace.default;
  return isCommonJs && !asNode && "default" in namespace ? namespaceOf(namespace.default, false) : namespace;
}

function requireFrom(from: UserModule, specifier: string): unknown {
  const alias = from.loader.aliases(specifier);
  if (alias) return alias;
  const { file, isOwn } = locate(from, specifier);
  const target = isOwn ? moduleAt(file!, from.loader) : undefined;
  if (target) evaluate(target, from, false).next();
  const exported: unknown = target
    ? exportsOf(target)
    : (esLibraries.get(file) ?? createRequire(from.file)(file ?? specifier));
  const { __esModule, default: main } = Object(exported) as Fields;
  if (from.compiled.needsDefault.includes(specifier) && !__esModule && main === undefined)
    throw new Error(`${specifier} has no default export. Set esModuleInterop in tsconfig.json, or write import * as.`);
  return exported;
}

async function awaitSteps<T>(steps: Steps<T>): Promise<T> {
  let step = steps.next();
  while (!step.done) step = await step.value.then(steps.next.bind(steps), steps.throw.bind(steps));
  return step.value;
}

/** Calls a file's code. That runs a CommonJS module, and gives the generator of an ES module. */
function call(module: UserModule, scope: object): unknown {
  const { file, compiled, commonJs, namespace } = module;
  const native = createRequire(file);
  const resolve = (specifier: string, options?: { paths?: string[] }): string =>
    (options ? undefined : locate(module, specifier).file) ?? native.resolve(specifier, options);
  const require = Object.assign((specifier: string) => requireFrom(module, specifier), native, { resolve });
  const url = pathToFileURL(file).href;
  const resolveUrl = (specifier: string): string =>
    /^(\.|\/|\w+:)/.test(specifier) ? new URL(specifier, url).href : pathToFileURL(resolve(specifier)).href;
  const variables = {
    exports: commonJs.exports as unknown,
    require: (commonJs.require = require),
    module: commonJs,
    __filename: file,
    __dirname: path.dirname(file),
    $keelson: {
      scope,
      meta: { url, filename: file, dirname: path.dirname(file), resolve: resolveUrl },
      // A module that is loaded on demand is no part of a cycle: it waits for the one that it imports.
      import: async (specifier: unknown) => {
        await Promise.resolve();
        const unfinished: Promise<unknown>[] = [];
        const imported = await awaitSteps(importFrom({ ...module }, String(specifier), unfinished));
        return Promise.all(unfinished).then(() => imported);
      },
      export(getters: Record<string, () => unknown>): void {
        for (const [name, get] of Object.entries(getters)) bind(namespace, name, get);
      },
    },
  };
  const body = toFunction(file, compiled.code, Object.keys(variables));
  return body.apply(commonJs.exports, Object.values(variables));
}

function* runEsModule(module: UserModule, links: Link[], canWait: boolean): Steps<void> {
  const { namespace } = module;
  const scope = Object.create(null) as object;
  const loaded = new Map<string, Fields>();
  const get = (specifier: string, name: string, required: boolean) => (): unknown => {
    if (!loaded.has(specifier)) throw new ReferenceError(`${name} is read before ${specifier} has run, in a cycle.`);
    return member(loaded.get(specifier)!, name, specifier, { required });
  };
  for (const { specifier, imports, exports } of links) {
    for (const [here, there] of imports) bind(scope, here, get(specifier, there, true));
    // The compiler can't tell which of Keelson's names are only types.
    for (const [here, there] of exports) bind(namespace, here, get(specifier, there, false));
  }
  const body = (call(module, scope) as () => Generator | AsyncGenerator)();
  void body.next();
  const unfinished: Promise<unknown>[] = [];
  for (const { specifier, exportsAll } of links) {
    const other = yield* importFrom(module, specifier, canWait ? unfinished : undefined);
    loaded.set(specifier, other);
    for (const name of exportsAll ? Object.keys(other) : [])
      if (name !== "default" && !(name in namespace)) bind(namespace, name, () => other[name]);
  }
  if (unfinished.length > 0) module.ends = Promise.all(unfinished).then(() => body.next());
  else if (module.compiled.esModule!.awaits) module.ends = body.next() as Promise<unknown>;
  else void body.next();
  // The importing module reports a failure, once its other imports have been loaded.
  module.ends?.catch(() => {});
}

function* evaluate(module: UserModule, importer: UserModule | undefined, canWait: boolean): Steps<void> {
  for (let other: UserModule | undefined = module; other; other = other.waitsFor) if (other === importer) return;
  const { esModule } = module.compiled;
  if (!canWait && (esModule?.awaits || module.ends))
    throw new Error(`${formatLocation(module)} has a top-level await, so it can't be required. Use import.`);
  if (importer) importer.waitsFor = module;
  if (module.status === "new") {
    module.status = "running";
    try {
      if (esModule) yield* runEsModule(module, esModule.links, canWait);
      else call(module, {});
      module.status = "done";
    } catch (error) {
      module.status = { error };
    }
    for (const listener of module.listeners) listener();
  } else if (module.status === "running" && canWait) yield new Promise<void>((done) => module.listeners.push(done));
  if (importer) importer.waitsFor = undefined;
  if (typeof module.status === "object") throw module.status.error;
}

/** Node 20's `require` passes over the hooks that give Pulumi's packages to an ES module, and can't await. */
async function importEsLibraries(entry: UserModule): Promise<void> {
  const reached = new Set([entry]);
  for (const module of reached) {
    for (const [specifier, found] of Object.entries(module.compiled.resolved)) {
      if (!found) continue;
      const { file, isOwn } = locate(module, specifier);
      // A failure is reported if the program comes to that import.
      if (isOwn) attempt(() => reached.add(moduleAt(file!, module.loader)));
      else if (found.isEsModule && file === found.file)
        await importNatively(module.file, pathToFileURL(file).href).then(
          (namespace) => esLibraries.set(file, markedAsEsModule(namespace as Fields)),
          () => {},
        );
    }
  }
}

/** Runs a file, unless its registry has done so before, and gives its exports. */
export async function importFile(given: string, loader: Loader): Promise<unknown> {
  const file = realpathSync(given);
  if (file.endsWith(".json") || !isUsers(file)) return createRequire(file)(file) as unknown;
  const module = moduleAt(file, loader);
  if (loader.pulumi) await importEsLibraries(module);
  await awaitSteps(evaluate(module, undefined, true));
  await module.ends;
  return exportsOf(module);
}
