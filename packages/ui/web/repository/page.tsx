import type { VNode } from "preact";
import type { RepositoryOverview, SiteFacts, StackGraph, Standing } from "../../src/api";
import { type Address, href } from "../address";
import { AnswerFrame, type Wording, useAnswer } from "../parts/answer";
import { Search, Tabs } from "../parts/controls";
import { EnvironmentChoice, chosenEnvironment } from "./environment";
import { RepositoryGraph } from "./graph";
import { Overview } from "./overview";

const WORDING: Wording = {
  ...{ what: "the repository", busy: "Running the programs…", done: "Looked at", button: "Look again" },
  failed: "The repository can't be read. Fix it and save, and it is read again.",
};

function GraphTab({ environment, standings }: { environment: string; standings: readonly Standing[] }): VNode {
  const answer = useAnswer<StackGraph>(`repository/graph?${new URLSearchParams({ stack: environment })}`);
  return (
    <AnswerFrame from={answer} wording={WORDING}>
      {(graph) => <RepositoryGraph {...{ graph, standings, environment }} />}
    </AnswerFrame>
  );
}

export function RepositoryPage({ site, path, query }: Address & { site: SiteFacts }): VNode {
  const [isGraph, environment] = [path[1] === "graph", chosenEnvironment(site, query)!];
  const overview = useAnswer<RepositoryOverview>("repository");
  const tabs = [
    { text: "Overview", href: href(["repository"]), isCurrent: !isGraph },
    { text: "Graph", href: href(["repository", "graph"]), isCurrent: isGraph },
  ];
  return (
    <div class="page">
      <header class="heading">
        <h1 class="grow">Repository</h1>
        {isGraph ? (
          <EnvironmentChoice site={site} value={environment} />
        ) : (
          <Search label="Search the programs" name="q" query={query} />
        )}
        <Tabs label="Views of the repository" tabs={tabs} />
      </header>
      {isGraph ? (
        <GraphTab environment={environment} standings={overview.data?.value?.standings ?? []} />
      ) : (
        <AnswerFrame from={overview} wording={WORDING}>
          {(value) => <Overview {...value} search={query.get("q") ?? ""} />}
        </AnswerFrame>
      )}
    </div>
  );
}
