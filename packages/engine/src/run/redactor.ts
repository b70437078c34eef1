import { type Evaluated, getField, isUnknown, replaceSecrets, someLeaf } from "@keelson/core";
import { withoutControlCodes } from "./control-codes";

export const SECRET_MARK = "[secret]";
export const UNKNOWN_MARK = "[unknown]";

/** A shorter value turns up inside ordinary words, so it is masked only where it stands alone. */
const DISTINCTIVE = 6;

/** The texts in a secret value. */
export function textsOf(value: unknown): string[] {
  const texts: string[] = [];
  someLeaf(value, (leaf) => {
    if (["string", "number", "bigint"].includes(typeof leaf) && !isUnknown(leaf) && leaf !== "")
      texts.push(String(leaf));
    return false;
  });
  return texts;
}

/** The forms in which a secret may come back from a server, a log or a template. */
export function spellingsOf(secret: string): string[] {
  const lines = secret.includes("\n") ? secret.split(/\r?\n/).map((line) => line.trim()) : [];
  const escaped = [JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())];
  const base64 = Buffer.from(secret).toString("base64");
  return [...new Set([secret, base64, ...escaped, ...lines.filter((line) => line.length >= DISTINCTIVE)])];
}

/** Text loses its control codes before it is shown, and so does a secret in it, such as one that ends in a carriage return. */
function shownSpellingsOf(secret: string): string[] {
  const shown = withoutControlCodes(secret);
  return shown === secret ? spellingsOf(secret) : [...spellingsOf(secret), ...spellingsOf(shown)];
}

/** Knows a run's secret values, and takes them out of free text. Structured values are masked by path instead. */
export class Redactor {
  private readonly secrets = new Set<string>();
  private spellings: string[] | undefined;

  add(value: unknown): void {
    const known = this.secrets.size;
    for (const text of textsOf(value)) this.secrets.add(text);
    if (this.secrets.size > known) this.spellings = undefined;
  }

  /** Adds the secret parts of a value. A Secret's `data` is known by its plain text too. */
  addSecretsOf({ value, secrets }: Evaluated): void {
    replaceSecrets(value, secrets, (secret) => this.add(secret));
    if (getField(value, "kind") !== "Secret") return;
    this.add(getField(value, "stringData"));
    const plain = textsOf(getField(value, "data")).map((text) => Buffer.from(text, "base64").toString());
    this.add(plain.filter((text) => !text.includes("\ufffd")));
  }

  scrub(text: string): string {
    this.spellings ??= [...this.secrets].flatMap(shownSpellingsOf).sort((a, b) => b.length - a.length);
    // Splitting keeps a mark that is already there from being masked in turn.
    let pieces = text.split(SECRET_MARK);
    for (const secret of this.spellings) {
      if (!text.includes(secret) || !secret.trim()) continue;
      const alone = (): RegExp => new RegExp(`(?<![\\w./-])${secret.replace(/[^\w]/g, "\\$&")}(?![\\w/-])`);
      const pattern = secret.length >= DISTINCTIVE ? secret : alone();
      pieces = pieces.flatMap((piece) => piece.split(pattern));
    }
    return pieces.join(SECRET_MARK);
  }
}
