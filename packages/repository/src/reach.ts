import { existsSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { isInside } from "@keelson/core";
import { memo } from "@keelson/engine";
import { packageAround } from "@keelson/program";
import { type FileTrace, INDEX_FILES, pathsNamedIn } from "@keelson/runner";

/** The places in which a change can alter what a program declares. All paths are absolute. */
export interface Reach {
  files: Set<string>;
  /** A file that comes or goes in one of these counts. */
  listed: Set<string>;
  /** A change anywhere below one of these counts. */
  folders: Set<string>;
}

/** The files that decide how the code in their folder, and below it, is installed and compiled. */
export const PROJECT_FILE =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?|\.npmrc|[jt]sconfig.*\.json)$/;

/** A folder and all those above it. */
export const foldersUpFrom = (folder: string): string[] =>
  path.dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(path.dirname(folder))];

const isInstalled = (file: string): boolean => file.split(path.sep).includes("node_modules");

/** The packages that one depends on, and that are linked from elsewhere in the repository. */
function linkedDependencies(folder: string): string[] {
  const { dependencies, devDependencies, peerDependencies, optionalDependencies } = packageAround(folder)!.manifest;
  const names = Object.keys({ ...dependencies, ...devDependencies, ...peerDependencies, ...optionalDependencies });
  return names
    .flatMap(
      (name) =>
        foldersUpFrom(folder)
          .map((above) => path.join(above, "node_modules", name))
          .find(existsSync) ?? [],
    )
    .map((place) => realpathSync(place))
    .filter((place) => !isInstalled(place));
}

/** Works out what programs can be reached through. It remembers what it has read, since programs share most of it. */
export class ReachFinder {
  private readonly realPaths = new Map<string, string | undefined>();
  private readonly neighbours = new Map<string, string[]>();

  /** @param known the files that Git tracks, or would */
  constructor(
    private readonly top: string,
    private readonly known: ReadonlySet<string>,
  ) {}

  find({ files, listed, handedOver, packages }: FileTrace): Reach {
    const isOurs = (place: string): boolean => isInside(place, this.top) && !isInstalled(place);
    const withTargets = (places: Iterable<string>): string[] =>
      [...places].flatMap((place) => [place, this.realPath(place) ?? place]).filter(isOurs);
    const own = new Set(withTargets(files));
    // Git doesn't see a built file change, so its whole package stands for it.
    const built = [...own].filter(
      (file) =>
        !this.known.has(file) &&
        this.realPath(file) === file &&
        statSync(file).isFile() &&
        !isInside(file, path.join(this.top, ".git")),
    );
    const indexed = [...own]
      .filter((file) => INDEX_FILES.includes(path.basename(file)) && this.realPath(file))
      .map((file) => path.dirname(file));
    const inPackages = [...built, ...[...packages].flatMap((file) => this.realPath(file) ?? []).filter(isOurs)].map(
      (file) => packageAround(path.dirname(file))?.root ?? this.top,
    );
    const folders = new Set(withTargets([...handedOver, ...indexed, ...inPackages]));
    for (const folder of folders) for (const other of withTargets(this.neighboursOf(folder))) folders.add(other);
    return { files: own, listed: new Set(withTargets(listed)), folders };
  }

  private realPath(place: string): string | undefined {
    return memo(this.realPaths, place, () => (existsSync(place) ? realpathSync(place) : undefined));
  }

  /** The places outside a folder that its charts, its kustomizations and its package lead to. */
  private neighboursOf(folder: string): string[] {
    return memo(this.neighbours, folder, () => {
      const below = [...this.known].filter((file) => isInside(file, folder));
      const indexed = new Set(
        below.filter((file) => INDEX_FILES.includes(path.basename(file))).map((file) => path.dirname(file)),
      );
      const linked = below.flatMap((file) => this.realPath(file) ?? []).filter((target) => !isInside(target, folder));
      return [
        ...[...indexed].flatMap(pathsNamedIn),
        ...linked,
        ...(existsSync(path.join(folder, "package.json")) ? linkedDependencies(folder) : []),
      ];
    });
  }
}
