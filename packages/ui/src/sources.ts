import type { StackSettings } from "@keelson/engine";
import type { Answer, PlanView, RepositoryOverview, StackGraph } from "./api";

/** Something that the command line works out by running programs. */
export interface AnswerSource<T> {
  readonly latest: Answer<T>;
  /** @param replacing the number of an attempt that the user wants made again */
  read(replacing?: number): Promise<Answer<T>>;
}

export interface RepositorySource {
  environments(): string[];
  overview(): AnswerSource<RepositoryOverview>;
  graph(environment: string): AnswerSource<StackGraph>;
  plan(environment: string): AnswerSource<PlanView>;
}

/** What the site is given to show. */
export interface SiteOptions {
  cluster: Pick<StackSettings, "kubeconfig" | "context" | "stateNamespace">;
  /** Resolves to why the cluster can't be asked, if the caller knows that better than a failed request does. */
  obstacle?: (() => Promise<string | undefined>) | undefined;
  program?: { file: string; plan: AnswerSource<PlanView>; locate(urn: string): string | undefined } | undefined;
  repository?: RepositorySource | undefined;
}
