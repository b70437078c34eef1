import { declareObject, transform, type Draft } from "../source/children";
import type { Loading } from "../source/loading";
import type { Transformation } from "../source/source";
import type { AbsentArgs } from "./args";
import { readOrigins, type Origins } from "./read";

type Args = Origins & { namespace?: string; transformations?: Transformation[] };

const common = ["namespace", "resourcePrefix", "skipAwait", "transformations", "template", "templateContext"];
const group = ["files", "yaml", "objs", ...common];

async function declareAll(loading: Loading, args: Args): Promise<void> {
  for (const draft of transform(await readOrigins(loading, args), args.transformations)) {
    declareObject(loading, draft, { namespace: args.namespace });
  }
}

export async function expandFile(loading: Loading, naming: "older" | "newer"): Promise<void> {
  const args = await loading.arguments<Args>({ accepted: ["file", ...common] }, naming);
  await declareAll(loading, { ...args, file: args.file ?? loading.name });
}

export async function expandGroup(loading: Loading, naming: "older" | "newer"): Promise<void> {
  await declareAll(loading, await loading.arguments<Args>({ accepted: group }, naming));
}

export async function expandAbsent(loading: Loading): Promise<void> {
  const accepted = ["file", "propagationPolicy", "gracePeriodSeconds", ...group];
  const args = await loading.arguments<Args & Pick<AbsentArgs, "propagationPolicy" | "gracePeriodSeconds">>(
    { accepted },
    "newer",
  );
  const { propagationPolicy, gracePeriodSeconds } = args;
  const options = {
    ...(propagationPolicy && { propagationPolicy }),
    ...(gracePeriodSeconds !== undefined && { gracePeriodSeconds }),
  };
  for (const draft of transform(await readOrigins(loading, args), args.transformations)) {
    const { apiVersion, kind, metadata } = draft.object;
    const { name, namespace } = metadata;
    const identity: Draft = {
      ...draft,
      object: { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } },
    };
    declareObject(loading, identity, { namespace: args.namespace, options, body: { role: "absent" } });
  }
}
