import type { ExplainedField, Explanation } from "@keelson/schema";
import type { Terminal } from "../../terminal";

const width = 100;

function wrap(text: string, indent: string): string[] {
  const line = new RegExp(`\\S.{0,${width - indent.length - 1}}(?=\\s|$)|\\S+`, "g");
  return (text.match(line) ?? []).map((part) => indent + part.trimEnd());
}

/** A kind or a field, its fields, and an example. A recursive listing leaves out the fields' descriptions. */
export function renderExplanation(explanation: Explanation, recursive: boolean, terminal: Terminal): string {
  const { colors } = terminal;
  // Everything in a custom kind is text from its CRD.
  const oneLine = (text: unknown): string => terminal.clean(String(text).replace(/\s/g, " "));
  const prose = (text: string | undefined, indent: string): string[] => wrap(terminal.clean(text ?? ""), indent);

  const details = ({ description, describedAsOf, constraints = [] }: ExplainedField, indent: string): string[] => [
    ...prose(describedAsOf ? `${description} (As ${describedAsOf} describes it.)` : description, indent),
    ...constraints.map((text) => indent + colors.dim(oneLine(text))),
  ];
  const heading = (field: ExplainedField, name: string): string => {
    const isSimple = ["string", "number", "boolean"].includes(typeof field.default);
    const marks = [
      colors.bold(oneLine(name)),
      colors.cyan(field.type),
      field.required && colors.red("required"),
      field.since && colors.green(`since ${field.since}`),
      field.deprecated && colors.yellow("deprecated"),
      field.allowed && `one of: ${field.allowed.map(oneLine).join(", ")}`,
      isSimple && `default: ${oneLine(JSON.stringify(field.default))}`,
    ];
    return marks.filter(Boolean).join("  ");
  };
  const tree = (fields: ExplainedField[], indent: string): string[] =>
    fields.flatMap((field) => [
      indent + heading(field, field.name),
      ...(recursive ? tree(field.fields ?? [], `${indent}  `) : details(field, `${indent}    `)),
    ]);

  const { kind, apiVersion, namespaced, release, since, removed, successor, path, field, example } = explanation;
  const facts = [
    namespaced ? "Namespaced" : "Cluster-scoped",
    release && `as of Kubernetes ${release}`,
    since && `since ${since}`,
    removed && colors.yellow(`removed in ${removed}${successor ? ` (use ${successor})` : ""}`),
  ];
  const sections = [
    [colors.bold(oneLine(`${kind} (${apiVersion})`)), facts.filter(Boolean).join(", ")],
    path.length > 0 ? [heading(field, path.join(".")), ...details(field, "  ")] : details(field, ""),
    field.fields?.length ? [colors.bold("Fields"), ...tree(field.fields, "  ")] : [],
    [colors.bold("Example"), ...example.split("\n").map((line) => `  ${line}`.trimEnd())],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
