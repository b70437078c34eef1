import { type FSWatcher, existsSync, fstatSync, realpathSync, watch } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { isInside } from "@keelson/core";
import { attempt, cacheRoot } from "@keelson/program";
import { type Input, fileVersion, namesIn } from "../../../runner/src/inputs";
import { stateDirectory } from "../../../sandbox/src/places";

/** How often the inputs in a folder that the system can't watch are looked at, in milliseconds. */
const POLL = 1_000;

const nearestFolder = (place: string): string =>
  existsSync(place) || path.dirname(place) === place ? place : nearestFolder(path.dirname(place));

/** Tells when a path that a run has read is no longer as that run saw it. */
export class InputWatcher {
  private readonly folders = new Map<string, { inputs: Input[]; watcher: FSWatcher | undefined }>();
  private outputs = new Set<string>();
  /** The inputs that may have changed since the last look. */
  private readonly due = new Set<Input>();
  private readonly timer = setInterval(() => this.poll(), POLL).unref();
  /** The files that this command's own output goes to. */
  private readonly logs = [1, 2].map((descriptor) => `${attempt(() => fstatSync(descriptor).ino)} `);
  /** What Keelson reads for its own ends. A change of kubeconfig is no reason to deploy. */
  private readonly ignored: string[];

  /** @param onChange is called once or more for each change */
  constructor(
    private readonly onChange: (place: string) => void,
    kubeconfig: string | undefined,
  ) {
    const kubeconfigs = [kubeconfig, process.env.KUBECONFIG].flatMap((list) => list?.split(path.delimiter) ?? []);
    const own = [cacheRoot(), stateDirectory(), path.join(homedir(), ".kube"), "/proc", "/dev"];
    this.ignored = [...own, ...kubeconfigs.filter(Boolean)].map((place) => path.resolve(place));
  }

  readonly add = (input: Input): void => {
    const place = input.path;
    if (input.type === "output") return void this.outputs.add(place);
    if (this.ignored.some((one) => isInside(place, one))) return;
    for (const target of new Set([place, attempt(() => realpathSync(place)) ?? place]))
      this.follow(nearestFolder(input.type === "file" ? path.dirname(target) : target), input);
    // The path may have changed before its folder was watched.
    this.checkSoon([input]);
  };

  /** Forgets the inputs, for a run that is about to read them anew. */
  reset(): void {
    for (const { watcher } of this.folders.values()) watcher?.close();
    this.folders.clear();
    this.due.clear();
    this.outputs = new Set();
  }

  close(): void {
    this.reset();
    clearInterval(this.timer);
  }

  // The folder is watched, and not the file, since editors save by putting a new file in the old one's place.
  private follow(folder: string, input: Input): void {
    const known = this.folders.get(folder);
    if (known) return void known.inputs.push(input);
    const inputs = [input];
    const entry = { inputs, watcher: attempt(() => watch(folder, () => this.checkSoon(inputs))) };
    entry.watcher?.on("error", () => (entry.watcher = undefined));
    this.folders.set(folder, entry);
  }

  /** Looks at what no event tells of: a folder that can't be watched, and a file whose folder has yet to be made. */
  private poll(): void {
    for (const [folder, { inputs, watcher }] of this.folders)
      this.checkSoon(inputs.filter((one) => !watcher || (one.path !== folder && path.dirname(one.path) !== folder)));
  }

  /** A save, or a checkout, is a burst of events. */
  private checkSoon(inputs: readonly Input[]): void {
    if (this.due.size === 0 && inputs.length > 0) setTimeout(() => this.check(), 5);
    for (const input of inputs) this.due.add(input);
  }

  private check(): void {
    const [changes, { outputs }] = [[...this.due].flatMap((input) => this.changesIn(input)), this];
    this.due.clear();
    // The program reports a path before it writes there, but that report may still be waiting to be read.
    setImmediate(() => {
      const changed = outputs === this.outputs ? changes.find((place) => !this.isOutput(place)) : undefined;
      if (changed !== undefined) this.onChange(changed);
    });
  }

  private changesIn(input: Input): string[] {
    if (input.type !== "folder")
      return input.type === "file" && fileVersion(input.path) !== input.version ? [input.path] : [];
    const [before, now] = [new Set(input.names), new Set(namesIn(input.path, input.onlySettings))];
    return [...before, ...now]
      .filter((name) => before.has(name) !== now.has(name))
      .map((name) => path.join(input.path, name));
  }

  private isOutput(place: string): boolean {
    if (this.outputs.has(place) || this.logs.some((inode) => fileVersion(place).startsWith(inode))) return true;
    // The name of a temporary folder is that which the program gave, and six characters more.
    for (let above = place; above !== path.dirname(above); above = path.dirname(above))
      if (/[a-z\d]{6}$/i.test(above) && this.outputs.has(above.slice(0, -6))) return true;
    return false;
  }
}
