import { type ConfigValue, type Fields, KeelsonError, getField, mapLeaves, mergeFields } from "@keelson/core";
import { type SettingsFiles, listSettingsFiles } from "./find";
import { revealed } from "./parse";
import { type Pins, type Relations, type Section, isPattern, matchesStack, readSections } from "./sections";

/** What `keelson.yaml` and `keelson.<stack>.yaml` say about one stack. */
export interface StackFile extends Pins {
  /** The file that pins the context, for messages. */
  name?: string | undefined;
  /** The merged config. Its leaves may be `Encrypted`. */
  config: Fields;
  /** The nearest setting of each. */
  relations: Relations;
  /** The sections that apply to the stack. Each overrides the ones before it. */
  sections: Section[];
  /** Why this user can't decrypt a section, and the pins that are unreadable as a result. */
  undecrypted?: Section["undecrypted"];
  /** The other stacks that have settings of their own, if this stack has none. */
  unlisted?: string[] | undefined;
  warnings: string[];
}

/** Replaces `${stack}` with the stack's name. `$${stack}` is the escape for the literal text. */
function withStackName<T>(value: T, stack: string): T {
  const fill = (text: string): string =>
    text.replace(/\$?\$\{stack\}/g, (found) => (found[1] === "$" ? found.slice(1) : stack));
  return mapLeaves(value, (leaf) => (typeof leaf === "string" ? fill(leaf) : leaf)) as T;
}

/** The sections of each `keelson.yaml`, the nearest last. */
export function readSharedSections(programFile: string | undefined): Section[] {
  return listSettingsFiles(undefined, programFile).flatMap(({ shared }) =>
    shared ? readSections(shared, { shared: true }) : [],
  );
}

/** The stacks that a program's settings name: by a file, under `stacks`, or in `after` and `onlyStacks`. */
export function listNamedStacks(programFile: string | undefined): string[] {
  const withFiles = listSettingsFiles(undefined, programFile).flatMap(({ others }) => others);
  const mentioned = readSharedSections(programFile).flatMap(
    ({ pattern, relations: { after = [], onlyStacks = [] } }) => [
      ...(pattern ? [pattern] : []),
      ...after,
      ...onlyStacks,
    ],
  );
  return [...new Set([...withFiles, ...mentioned])].filter((name) => !isPattern(name)).sort();
}

/** Refuses a default for all stacks, in a nearer folder, that would override one stack's own context or recipients. */
function checkNotOverruled(stack: string, sections: readonly Section[], own: ReadonlySet<string | undefined>): void {
  const isSpecific = ({ pattern, file }: Section): boolean => pattern !== undefined || own.has(file);
  const readers = { context: (one: Section) => one.pins.context, recipients: (one: Section) => one.recipients?.join() };
  for (const [key, read] of Object.entries(readers)) {
    const setting = sections.filter((one) => read(one) !== undefined);
    const [specific, last] = [setting.findLast(isSpecific), setting.at(-1)];
    if (specific && last && read(specific) !== read(last))
      throw new KeelsonError(
        `${specific.name} sets ${key} for the stack ${stack}, and the nearer ${last.name} sets it otherwise for all stacks. ` +
          `Say which is meant, with ${key} under stacks.${stack} in ${last.name}.`,
      );
  }
}

export function describeUnlisted(stack: string, others: readonly string[]): string {
  return (
    `The stack ${stack} has no settings of its own, as ${others.join(", ")} ${others.length > 1 ? "have" : "has"}. ` +
    `Check --stack. If it is right, add keelson.${stack}.yaml, which may be empty, or a pattern under stacks in keelson.yaml.`
  );
}

export function readStackFile(stack: string, programFile: string | undefined): StackFile {
  const folders = listSettingsFiles(stack, programFile);
  const known = new Set(folders.flatMap(({ others }) => others));
  const sectionsOf = ({ shared, own }: SettingsFiles): Section[] => {
    const all = shared ? readSections(shared, { shared: true }) : [];
    for (const { pattern } of all) if (pattern) known.add(pattern);
    return [
      ...all
        .filter(({ pattern }) => pattern === undefined || matchesStack(pattern, stack))
        .map((section) => ({ ...section, config: withStackName(section.config, stack) })),
      ...(own ? readSections(own, { shared: false }) : []),
    ];
  };
  const sections = folders.flatMap(sectionsOf).map((one) => ({ ...one, pins: withStackName(one.pins, stack) }));
  checkNotOverruled(stack, sections, new Set(folders.map(({ own }) => own)));
  const isListed = folders.some(({ own }) => own) || sections.some(({ pattern }) => pattern);
  const unlisted = isListed || known.size === 0 ? undefined : [...known].sort();

  const pins: Pins = {};
  const lost = new Set<keyof Pins>();
  for (const section of sections) {
    Object.assign(pins, section.pins);
    for (const key of Object.keys(section.pins)) lost.delete(key as keyof Pins);
    for (const key of section.undecrypted?.pins ?? []) {
      lost.add(key);
      delete pins[key];
    }
  }
  const error = sections.findLast(({ undecrypted }) => undecrypted)?.undecrypted?.error;
  return {
    ...pins,
    name: sections.findLast((section) => section.pins.context !== undefined)?.name,
    config: sections.map(({ config }) => config).reduce(mergeFields, {}),
    relations: Object.assign({}, ...sections.map(({ relations }) => relations)) as Relations,
    sections,
    undecrypted: error && { error, pins: [...lost] },
    unlisted,
    warnings: unlisted && stack !== "default" ? [describeUnlisted(stack, unlisted)] : [],
  };
}

/** One config value, decrypted. */
export function configIn({ config, sections }: StackFile, key: string): ConfigValue | undefined {
  const stored = getField(config, key);
  if (stored === undefined) return undefined;
  const { value, decrypted } = revealed(stored);
  const precedence = sections.findLastIndex((section) => getField(section.config, key) !== undefined);
  return {
    value,
    file: sections[precedence]?.name,
    precedence,
    ...(decrypted.length > 0 && { secret: true, decrypted }),
  };
}

/** Whether a program is deployed to a stack, as far as its `onlyStacks` has a say. */
export const isDeployedTo = (stack: string, { relations: { onlyStacks } }: Pick<StackFile, "relations">): boolean =>
  onlyStacks?.some((pattern) => matchesStack(pattern, stack)) ?? true;
