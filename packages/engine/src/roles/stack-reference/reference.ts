import path from "node:path";
import { type PulumiSources, errorMessage, getField } from "@keelson/core";
import { memo } from "../../model/collections";
import { DiagnosticError } from "../../model/errors";
import type { Owner } from "../../model/owner";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";
import type { PulumiOutputs } from "./pulumi";
import { NoSuchStack, type Source, readSource } from "./source";

/** A StackReference as plain data. */
export interface Reference {
  name: string;
  file?: string | undefined;
  pulumi: PulumiSources;
}

type Found = Source & { withheld?: string[] };

const toSource = ({ withheld, ...outputs }: PulumiOutputs): Found => ({ outputs, withheld, denied: [], digests: {} });

/** The name that Pulumi knows. `organization` is only a placeholder, so the project's own stacks go by their last part. */
const pulumiName = ({ name, pulumi }: Reference): string => name.replace(`organization/${pulumi.project}/`, "");

/** The outputs in the file that a reference, or the config, names for it. */
export async function readFileOf(reference: Reference): Promise<Found | undefined> {
  const { name, pulumi } = reference;
  const file = reference.file ?? getField(pulumi.files, name) ?? getField(pulumi.files, pulumiName(reference));
  return typeof file === "string"
    ? toSource(await (await import("./pulumi")).readOutputsFile(path.resolve(pulumi.directory, file)))
    : undefined;
}

async function readFromPulumi(reference: Reference, absence: NoSuchStack, { signal, report }: Session): Promise<Found> {
  const { askPulumi } = await import("./pulumi");
  const found = await askPulumi(pulumiName(reference), reference.pulumi.directory, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    throw new DiagnosticError(
      "no-state",
      `${absence.issue.message} Nor can it be read from Pulumi: ${errorMessage(error)}`,
      absence.issue.hint,
    );
  });
  if (!found)
    throw new DiagnosticError(
      "no-state",
      absence.issue.message,
      `${absence.issue.hint} For a stack in Pulumi, install pulumi or give a file of its outputs.`,
    );
  report.say("info", report.clean(`The outputs of ${reference.name} are Pulumi's, since Keelson has no such stack.`));
  return toSource(found);
}

const asked = new WeakMap<Session, Map<string, Promise<Found>>>();

/** The outputs for a reference: from its file, else from Keelson's stack. Pulumi is asked for a full name that Keelson lacks. */
export async function readReference(
  reference: Reference,
  connection: ClusterConnection,
  source: Owner,
  session: Session,
): Promise<Found> {
  return (
    (await readFileOf(reference)) ??
    readSource(connection, source, session).catch((error: unknown) => {
      if (!(error instanceof NoSuchStack) || reference.name.split("/").length < 3) throw error;
      return memo(
        memo(asked, session, () => new Map<string, Promise<Found>>()),
        reference.name,
        () => readFromPulumi(reference, error, session),
      );
    })
  );
}
