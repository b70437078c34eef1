import { unescape } from "node:querystring";
import { getField } from "@keelson/data";
import type { Graph } from "../graph";
import { type Evaluated, replaceSecrets } from "../secrecy";
import { withMarks } from "./fragments";
import { DISTINCTIVE, ENCODED, SECRET_MARK, base64Decodings, shownEncodings, secretTexts } from "./spellings";

/** Finds secrets that this run was never told, in a text that it is about to show. */
export type Recognizer = (text: string) => string[];

/** A value such as `admin` or `postgres`, which Keelson's own sentences may use by chance. */
const isWord = (text: string): boolean => text.length < DISTINCTIVE || /^[A-Z]?[a-z]{1,11}$/.test(text);

/** Base64 within base64 is how a Secret holds a docker config. */
const MAX_ENCODINGS = 2;

/**
 * The one home of masking. It knows a run's secret values, and takes them out of text. Structured values are masked by
 * path before they get here.
 */
export class Redactor {
  /** The values that are secret in their own right, as opposed to those that are derived from one. */
  readonly roots = new Set<string>();
  readonly names = new Set<string>();
  recognize: Recognizer | undefined;
  private readonly secrets = new Set<string>();
  private readonly publicNames = new Set<string>();
  /** The secrets that are not in the index yet. Most runs mask no text, so spellings are worked out on demand. */
  private readonly unindexed: string[] = [];
  /** Maps each spelling to its secret. The spellings are grouped by their first characters. */
  private readonly index = new Map<string, Map<string, string>>();
  private program: { graph: Graph; secrets: number; declarations: number } | undefined;

  /** Knows from now on the secrets that a program reads or writes down, even if it fails before they are evaluated. */
  watch(graph: Graph): this {
    this.program = { graph, secrets: 0, declarations: 0 };
    return this;
  }

  add(value: unknown): void {
    for (const text of secretTexts(value)) {
      if (!this.secrets.has(text) && text.trim()) this.unindexed.push(text);
      this.secrets.add(text);
    }
  }

  addRoot(value: unknown): void {
    for (const text of secretTexts(value)) this.roots.add(text);
    this.add(value);
  }

  /** Adds the secret parts of a value. A Secret's `data` is known by its plain text too. */
  addSecrets({ value, secrets }: Evaluated): void {
    if (secrets.length > 0) replaceSecrets(value, secrets, (secret) => this.add(secret));
    if (getField(value, "kind") !== "Secret") return;
    this.add([getField(value, "stringData"), getField(value, "data")]);
    const plain = secretTexts(getField(value, "data")).map((text) => Buffer.from(text, "base64").toString());
    this.add(plain.filter((text) => !text.includes("\ufffd")));
  }

  addSecretName(name: string): void {
    this.names.add(name);
    this.add(name);
  }

  /** Keeps an object's name readable, even if a Secret holds a host or a user of the same name. */
  addPublicName(name: string | undefined): void {
    if (name && !this.names.has(name)) this.publicNames.add(name);
  }

  /** The root secrets that a name is made from. With `byChance`, it may just as well have a word in common with one. */
  rootsIn(name: string, { byChance }: { byChance: boolean }): string[] {
    this.catchUp();
    return [...this.roots].filter((root) => name.includes(root) && !(byChance && isWord(root)));
  }

  /** Masks every secret in text from a server, a container or a program. */
  scrub(text: string): string {
    const { recognize } = this;
    if (recognize) {
      const decoded = [unescape(text), ...(text.match(ENCODED) ?? []).flatMap(base64Decodings)];
      this.add([...new Set([text, ...decoded])].flatMap(recognize));
    }
    return this.mask(text, () => true);
  }

  /** Masks the secrets in Keelson's own sentences, except those that are ordinary words or part of a public name. */
  scrubMessage(text: string): string {
    const isPublic = (secret: string): boolean => [...this.publicNames].some((name) => name.includes(secret));
    return this.scrubName(this.mask(text, (secret) => !isWord(secret) && !isPublic(secret)));
  }

  /** Masks the secrets in a name, a URN or a URL. */
  scrubName(text: string): string {
    if (this.names.size === 0) return text;
    const hide = (rest: string, name: string): string => {
      const spellings = [name, encodeURIComponent(name.toWellFormed())];
      if (!spellings.some((one) => rest.includes(one))) return rest;
      const spelled = spellings.map((one) => one.replace(/[^\w]/g, "\\$&")).join("|");
      const pattern = name.length >= DISTINCTIVE ? spelled : `(?<![A-Za-z0-9])(${spelled})(?![A-Za-z0-9])`;
      return rest.replace(new RegExp(`\\[secret\\]|${pattern}`, "g"), SECRET_MARK);
    };
    return [...this.names].sort((a, b) => b.length - a.length).reduce(hide, text);
  }

  private mask(text: string, counts: (secret: string) => boolean): string {
    this.catchUp();
    if (this.index.size === 0) return text;
    const maskPiece = (piece: string): string => {
      const hidden = new Uint8Array(piece.length);
      for (const [start, end] of this.find(piece, counts, MAX_ENCODINGS)) hidden.fill(1, start, end);
      return withMarks(piece, hidden);
    };
    // Splitting keeps a mark that is already there from being masked in turn.
    return text.split(SECRET_MARK).map(maskPiece).join(SECRET_MARK);
  }

  private *find(text: string, counts: (secret: string) => boolean, encodings: number): Generator<[number, number]> {
    for (let start = 0; start < text.length; start++) {
      const opens = !/[\w./-]/.test(text[start - 1] ?? " ");
      for (let length = opens ? 1 : DISTINCTIVE; length <= DISTINCTIVE && start + length <= text.length; length++) {
        if (length < DISTINCTIVE && /[\w/-]/.test(text[start + length] ?? " ")) continue;
        for (const [spelling, secret] of this.index.get(text.slice(start, start + length)) ?? [])
          if (text.startsWith(spelling, start) && counts(secret)) yield [start, start + spelling.length];
      }
    }
    // Any run decodes to something, so a short secret would be found in it by chance.
    const isLong = (secret: string): boolean => secret.length >= DISTINCTIVE && counts(secret);
    for (const { 0: run, index } of encodings > 0 ? text.matchAll(ENCODED) : []) {
      const holdsSecret = (decoded: string): boolean => !this.find(decoded, isLong, encodings - 1).next().done;
      if (base64Decodings(run).some(holdsSecret)) yield [index, index + run.length];
    }
  }

  private catchUp(): void {
    const { program } = this;
    if (program) {
      const { secrets, declarations } = program.graph;
      this.addRoot(secrets.slice(program.secrets));
      for (const { props, body } of declarations.slice(program.declarations))
        if ("kind" in body && body.kind === "Secret") this.addSecrets({ value: props, secrets: [] });
      [program.secrets, program.declarations] = [secrets.length, declarations.length];
    }
    for (const secret of this.unindexed.splice(0)) {
      for (const spelling of shownEncodings(secret).filter((text) => text.trim())) {
        const key = spelling.slice(0, DISTINCTIVE);
        const group = this.index.get(key) ?? new Map<string, string>();
        // A value that is also another's spelling stands for itself.
        if (spelling === secret || !group.has(spelling)) group.set(spelling, secret);
        this.index.set(key, group);
      }
    }
  }
}
