import type { VNode } from "preact";
import type { SiteFacts } from "../../src/api";
import { Select } from "../parts/controls";

export const chosenEnvironment = ({ environments }: SiteFacts, query: URLSearchParams): string | undefined =>
  environments && (query.get("stack") ?? environments[0]);

/** @param withProgram whether the program that the command was started on is a choice too */
export function EnvironmentChoice({
  site: { file, environments },
  value,
  withProgram,
}: {
  site: SiteFacts;
  value: string;
  withProgram?: boolean;
}): VNode | null {
  if (!environments) return null;
  const options = environments.map((name): [string, string] => [name, `All programs: ${name}`]);
  if (withProgram && file) options.unshift(["", file]);
  return <Select label="Environment" name="stack" value={value} options={options} />;
}
