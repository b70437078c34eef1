import { apiGroup, listAt } from "@keelson/data";
import { podTemplatePath } from "../references";
import { dig, isObject, textAt } from "../json";
import type { Finding, Path } from "../validate/finding";

/** One of the objects that are checked together. */
export interface Member {
  index: number;
  object: unknown;
  /** The object's `group/Kind`. */
  type: string;
  namespace: string;
}

/** A rule about one object among the others. */
export type Rule = (member: Member) => Iterable<Finding>;

/** The objects of a program, by identity. */
export class Program {
  readonly members: Member[];
  private readonly byIdentity = new Map<string, Member>();

  constructor(
    objects: readonly unknown[],
    readonly isUnknown: (value: unknown) => boolean,
  ) {
    this.members = objects.map((object, index) => ({
      index,
      object,
      type: `${apiGroup(this.text(object, "apiVersion") ?? "")}/${this.text(object, "kind")}`,
      namespace: this.text(object, "metadata", "namespace") ?? "",
    }));
    for (const member of this.members) {
      const name = this.text(member.object, "metadata", "name");
      if (name) this.byIdentity.set(`${member.type}/${member.namespace}/${name}`, member);
    }
  }

  /** The string at a path, if it is known. */
  text(value: unknown, ...path: string[]): string | undefined {
    const text = textAt(value, ...path);
    return this.isUnknown(text) ? undefined : text;
  }

  /** Whether the value at a path, or anything on the way to it, is unknown. */
  unknownAt(value: unknown, ...path: string[]): boolean {
    return path.some((_, depth) => this.isUnknown(dig(value, ...path.slice(0, depth + 1))));
  }

  find(type: string, namespace: string, name: string | undefined): Member | undefined {
    return name === undefined ? undefined : this.byIdentity.get(`${type}/${namespace}/${name}`);
  }
}

export function memberType({ object }: Member): { apiVersion: string; kind: string } {
  return { apiVersion: String(dig(object, "apiVersion")), kind: String(dig(object, "kind")) };
}

/** Where an object describes its pods, if it does. */
export function podPath(member: Member): readonly string[] | undefined {
  return podTemplatePath(memberType(member));
}

/** Every object at a dotted pattern such as `rules.*.http`, where `*` stands for each item of a list. */
export function* each(value: unknown, pattern: string, path: Path = []): Iterable<[value: unknown, path: Path]> {
  const [step, ...rest] = pattern.split(".");
  if (!step) {
    if (isObject(value)) yield [value, path];
  } else if (step === "*") {
    for (const [index, item] of listAt(value).entries()) yield* each(item, rest.join("."), [...path, index]);
  } else {
    yield* each(dig(value, step), rest.join("."), [...path, step]);
  }
}
