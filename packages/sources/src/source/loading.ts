import { type Graph, STAND_IN, type StandInMode, someLeaf } from "@keelson/core";
import type { Decryption } from "../sops/documents";
import { useStandIns } from "../sops/stand-ins";
import {
  UNKNOWN,
  WHOLLY_SECRET,
  callbackSecrets,
  getDeclaration,
  replaceSecrets,
  secretTexts,
  selfAndAncestors,
  type Download,
  type Evaluated,
  type Expansion,
  type Fields,
  type ObjectResource,
  type RemoteContent,
  type RemoteRequest,
  type Resource,
  type SourceLocation,
} from "@keelson/core";
import { isUrl, shortDigest, sourceName, withoutCredentials } from "../reader/download";
import { readLocation, type SourceFile } from "../reader/locations";
import { checkArguments, type Signature } from "./arguments";

/** One object that a source has declared. */
export interface Member {
  resource: ObjectResource;
  /** Pulumi's key in `resources`: `apps/v1/Deployment::shop/web`. */
  key: string;
  apiVersion: string;
  kind: string;
  name: string;
  namespace: string;
}

/** Arguments that are not resolved as a whole: functions, and objects whose Outputs may stay unknown in a plan. */
const unresolved = new Set(["transformations", "objs"]);

/** The arguments that say where something is fetched from. */
const locating = new Set([
  "chart",
  "version",
  "repo",
  "repositoryOpts",
  "fetchOpts",
  "valueYamlFiles",
  "file",
  "files",
  "source",
  "yamlContent",
]);

/** The arguments that templates work on. A callback that was given a secret may have computed any part of them from it. */
const RENDERED = ["values", "templateContext"];

/** One expansion of one source: its arguments, and the children so far. */
export class Loading {
  readonly members: Member[] = [];
  skipAwait: boolean | undefined;
  private prefix = "";
  private isLocatedByResources = false;
  private readonly evaluated = new Map<string, Evaluated>();

  constructor(
    readonly source: Resource,
    readonly expansion: Expansion,
    /** The name that the program has given the source. */
    readonly name: string,
  ) {}

  /** The default arguments of the source's type. */
  get defaults(): Fields {
    const declaration = getDeclaration(this.source);
    return declaration?.graph.defaults?.args(declaration.type) ?? {};
  }

  /** The source's name in its URN, which may include its prefix. */
  get logicalName(): string {
    return getDeclaration(this.source)?.name ?? this.name;
  }

  /**
   * Resolves and checks the source's arguments.
   * @param naming Pulumi's older sources name children `prefix-id`, and its newer ones `prefix:id`, with the source's
   * own name as the default prefix.
   */
  async arguments<T>(
    signature: Signature,
    naming: "older" | "newer",
    inputs: Fields = this.source.getInputs(),
  ): Promise<T> {
    const args: Fields = {};
    for (const [name, input] of Object.entries(inputs)) {
      const plain = unresolved.has(name) || typeof input !== "object";
      const result = plain ? { value: input, secrets: [] } : await this.resolve(input, name);
      const isComputed = RENDERED.includes(name) && callbackSecrets(getDeclaration(this.source)).length > 0;
      this.evaluated.set(name, isComputed ? { value: result.value, secrets: WHOLLY_SECRET } : result);
      args[name] = result.value ?? undefined;
    }
    checkArguments(args, signature, "", this.warn);
    for (const [name, value] of Object.entries(this.defaults)) args[name] ??= value;
    const { resourcePrefix, skipAwait } = args as { resourcePrefix?: string; skipAwait?: boolean };
    const prefix = resourcePrefix ?? (naming === "newer" ? this.name : "");
    this.prefix = prefix && prefix + (naming === "newer" ? ":" : "-");
    this.skipAwait = skipAwait;
    return args as T;
  }

  /** An argument together with the places of its secrets. */
  withSecrecy<T = unknown>(name: string): Evaluated<T> {
    return (this.evaluated.get(name) ?? { value: undefined, secrets: [] }) as Evaluated<T>;
  }

  childName(id: string): string {
    return this.prefix + id;
  }

  location(): SourceLocation | undefined {
    return getDeclaration(this.source)?.location();
  }

  readonly warn = (message: string): void => this.expansion.warn(message);

  /** Takes something from a server, by way of the lock file and the cache. */
  async fetch(request: Omit<RemoteRequest, "warn" | "late">): Promise<Download> {
    const remote = await this.remoteContent();
    if (!remote) return request.download(undefined);
    const secrets: string[] = [];
    for (const { value, secrets: paths } of this.evaluated.values())
      replaceSecrets(value, paths, (part) => secrets.push(...secretTexts(part)));
    const isSecret = secrets.some(
      (text) =>
        text.length > 5 && (request.source.includes(text) || (isUrl(text) && sourceName(text) === request.source)),
    );
    return remote.fetch({
      ...request,
      source: isSecret ? `secret:${shortDigest(request.source)}` : request.source,
      late: this.isLocatedByResources || selfAndAncestors(getDeclaration(this.source)).some(({ madeBy }) => madeBy),
      warn: this.warn,
    });
  }

  /** Reads a path or a URL. */
  readonly readFile = async (location: string): Promise<SourceFile> => {
    const download = (): Promise<SourceFile> => readLocation(location, this.expansion.signal);
    if (!isUrl(location)) return download();
    const { content } = await this.fetch({ source: sourceName(location), download });
    return { file: withoutCredentials(location), content };
  };

  /** How the source's encrypted files are opened. Stand-ins are allowed in the given modes. */
  decryption(...modes: StandInMode[]): Decryption {
    return { signal: this.expansion.signal, mayStandIn: (file) => useStandIns(this.graph, file, modes) };
  }

  get graph(): Graph | undefined {
    return getDeclaration(this.source)?.graph;
  }

  /** Leaves a fetched source pending, and not failed, if it needs a cluster while the lock file is being written. */
  async excuseWhileLocking(): Promise<void> {
    if ((await this.remoteContent())?.isRecording) await this.expansion.resolve(UNKNOWN, "values");
  }

  async isLocking(): Promise<boolean> {
    return (await this.remoteContent())?.isLocking ?? false;
  }

  private async remoteContent(): Promise<RemoteContent | undefined> {
    return this.graph?.settings.remoteContent?.();
  }

  /**
   * Resolves an argument. A source that has to wait for its values can be locked all the same, and the engine still
   * takes it for pending.
   */
  private async resolve(input: unknown, name: string): Promise<Evaluated> {
    try {
      const { readsResources = false, ...result } = await this.expansion.resolve(input, name);
      // A server is not to be sent a made-up login.
      if (locating.has(name) && someLeaf(result.value, (leaf) => typeof leaf === "string" && leaf.includes(STAND_IN)))
        await this.expansion.resolve(UNKNOWN, name);
      this.isLocatedByResources ||= readsResources && locating.has(name);
      return result;
    } catch (error) {
      if (locating.has(name) || !(await this.remoteContent())?.isRecording) throw error;
      return { value: undefined, secrets: [] };
    }
  }
}

/** What it takes to fetch a chart. */
export type Fetcher = Pick<Loading, "fetch" | "readFile"> & { expansion: Pick<Expansion, "signal"> };
