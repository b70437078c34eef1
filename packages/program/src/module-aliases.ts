import Module from "node:module";

/** The modules that a program gets from the command that runs it, by the names that import them. */
export type ModuleAliases = (specifier: string) => object | undefined;

/** A listed module or, for a path that names a file in one, that one. */
export function nearestModule(modules: ReadonlyMap<string, object>, specifier: string): object | undefined {
  const path = specifier.replace(/\.js$/, "");
  return (
    modules.get(path) ?? (path.includes("/") ? nearestModule(modules, path.slice(0, path.lastIndexOf("/"))) : undefined)
  );
}

/** Gives the aliases to libraries too, until the returned function is called. Node loads the CommonJS files of `node_modules` itself, and has no public hook for that before 22.15. */
export function redirectRequires(aliases: ModuleAliases): () => void {
  const internals = Module as typeof Module & { _load(request: string, ...rest: unknown[]): unknown };
  const load = internals._load;
  internals._load = function (request, ...rest) {
    return aliases(request) ?? load.call(this, request, ...rest);
  };
  return () => void (internals._load = load);
}
