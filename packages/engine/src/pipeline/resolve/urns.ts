import { type Alias, type Callback, type Declaration, getDeclaration, qualifiedTypeIn } from "@keelson/core";
import { DiagnosticError } from "../../model/errors";
import { urnPrefix } from "../../model/owner";

/** The parts of a URN that tell resources of one stack apart. */
interface Place {
  qualifiedType: string;
  name: string;
}

export class Urns {
  private readonly prefix: string;

  constructor(name: string, stack: string) {
    this.prefix = urnPrefix(name, stack);
  }

  of({ qualifiedType, name }: Place): string {
    return `${this.prefix}${qualifiedType}::${name}`;
  }

  /** A callback is known by its place among those of the program, or of the callback that it was made in. */
  forCallback({ name }: Callback): string {
    return this.of({ qualifiedType: "keelson:index:Apply", name });
  }

  /** The URNs that a resource had before: by its own aliases, and by those of its parent. */
  resolveAliases(declaration: Declaration, own: (string | Alias)[], ofParent: readonly string[]): string[] {
    const { parent, type, name } = declaration;
    const under = (above: Place | undefined, alias: Alias): Place => ({
      qualifiedType: `${above?.qualifiedType ? `${above.qualifiedType}$` : ""}${String(alias.type ?? type)}`,
      name: String(alias.name ?? name),
    });
    const formerParent = (alias: Alias): Place | undefined => {
      if (!("parent" in alias)) return parent;
      return typeof alias.parent === "string" ? parse(alias.parent) : getDeclaration(alias.parent);
    };
    const direct = own.map((alias) => (typeof alias === "string" ? parse(alias) : under(formerParent(alias), alias)));
    const inherited = ofParent.map(parse).flatMap((above) =>
      [name, ...direct.map((place) => place.name)].map((former) =>
        // A child's name usually starts with its component's, and so changed along with it.
        under(above, {
          name: former.startsWith(parent!.name) ? above.name + former.slice(parent!.name.length) : former,
        }),
      ),
    );
    return [...new Set([...direct, ...inherited].map((place) => this.of(place)))];
  }
}

/** Takes Pulumi's URNs too. Only the type and the name count, since an inventory holds one stack. */
function parse(urn: string): Place {
  const [start, , qualifiedType, ...name] = urn.split("::");
  if (!start?.startsWith("urn:") || !qualifiedType || name.length === 0) {
    throw new DiagnosticError(
      "invalid",
      `The alias "${urn}" is not a URN. For a former name, write { name: ${JSON.stringify(urn)} }.`,
    );
  }
  return { qualifiedType: qualifiedTypeIn(urn), name: name.join("::") };
}
