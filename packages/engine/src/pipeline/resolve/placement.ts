import {
  type Alias,
  type Declaration,
  type Evaluated,
  type Redactor,
  containsUnknown,
  evaluate,
  getDeclaration,
  isGroup,
  runTransforms,
  selfAndAncestors,
} from "@keelson/core";
import { NONE } from "../../model/collections";
import { DiagnosticError } from "../../model/errors";
import { isProvider } from "../../model/nodes";
import { noteCallbackNames } from "./callback-secrets";
import type { Draft, DraftReader } from "./draft";
import type { Urns } from "./urns";

/** Gives each resource what it gets from its parent, its callback and its options. */
export class Placer {
  constructor(
    private readonly reader: DraftReader,
    private readonly urns: Urns,
    private readonly redactor: Redactor,
  ) {}

  async place(draft: Draft): Promise<void> {
    const { declaration } = draft;
    noteCallbackNames(draft, this.redactor);
    const parent = declaration.parent && this.reader.draftFor(declaration.parent);
    if (parent) {
      const groups = selfAndAncestors(declaration.parent).filter(({ body }) => isGroup(body));
      draft.component = groups.length > 0 ? groups.map(({ name }) => name).reverse() : undefined;
      await this.reader.waitFor(draft, parent);
    }
    await runTransforms(declaration);
    draft.secretTexts = parent?.secretTexts ?? NONE;
    draft.callback = parent?.callback;
    if (declaration.madeBy) await this.followCallback(draft, declaration.madeBy);

    const { dependsOn, aliases, provider, deletedWith } = declaration.options;
    if (aliases || dependsOn || parent?.aliases.length) await this.followOptions(draft, parent);
    if (deletedWith) draft.deletedWith = this.resourceIn("deletedWith", deletedWith);

    const source = provider && this.resourceIn("provider", provider);
    // A value is kept with the state, wherever its siblings go.
    if (draft.traits.location === "state") return;
    if (source) return this.followProvider(draft, source);
    const { ruledOutBy } = draft.placement;
    if (ruledOutBy && draft.traits.location !== "none")
      throw new DiagnosticError(
        "no-provider",
        `${ruledOutBy} rules out the default provider.`,
        "Give it the option provider.",
      );
  }

  /** What is declared inside `apply` depends on all that the callback was given. */
  private async followCallback(draft: Draft, { callback, secrets }: NonNullable<Declaration["madeBy"]>): Promise<void> {
    const reads = new Set<string>();
    await evaluate(callback.source, this.reader.scopeFor(draft, { onRead: ({ urn }) => reads.add(urn) }));
    this.redactor.add(secrets);
    draft.callback = { urn: this.urns.forCallback(callback), reads: [...reads].sort() };
  }

  /** `dependsOn` and `aliases` may be Outputs. */
  private async followOptions(draft: Draft, parent: Draft | undefined): Promise<void> {
    const { declaration } = draft;
    const { dependsOn, aliases } = declaration.options;
    const isKnown = ({ value }: Evaluated): boolean => !containsUnknown(value);
    const own = await this.reader.decide(draft, (scope) => evaluate({ aliases, dependsOn }, scope), isKnown);
    if (!isKnown(own)) throw draft.notYet();
    const known = own.value as { aliases?: (string | Alias)[]; dependsOn?: unknown };
    for (const target of [known.dependsOn].flat(2))
      if (target != null) draft.need(this.resourceIn("dependsOn", target), "ready");
    if (aliases || parent?.aliases.length)
      draft.aliases = this.urns.resolveAliases(declaration, known.aliases ?? [], parent?.aliases ?? []);
  }

  private async followProvider(draft: Draft, provider: Draft): Promise<void> {
    if (!isProvider(provider)) throw new DiagnosticError("invalid-option", "The option provider must be a Provider.");
    draft.need(provider, "exists");
    await this.reader.waitFor(draft, provider);
    draft.placement = provider.placement;
  }

  private resourceIn(option: string, value: unknown): Draft {
    const target = getDeclaration(value);
    if (target) return this.reader.draftFor(target);
    throw new DiagnosticError("invalid-option", `The option ${option} takes resources, not their names or fields.`);
  }
}
