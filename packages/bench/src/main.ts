import { readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { format, resolveConfig } from "prettier";
import { renderChart } from "./chart";
import { previewCharts } from "./charts";
import { measureController } from "./controller";
import { forManual } from "./figures";
import { measureInteractive } from "./interactive";
import { LINKS, Lab, ROOT } from "./lab";
import { measureAgainstRawList, measureLargeStacks } from "./large";
import { comparePeers } from "./peers";
import { comparePulumi, hasPulumi } from "./pulumi";
import { renderPulumiReport, renderReport } from "./report";
import { measureRepositories } from "./repository";
import { growTenfold, previewGatewayApi, startUp, varySurroundings } from "./scale";
import { measureState } from "./state";
import { Samples } from "./tools";
import { measureWaiting } from "./waiting";

/** The benchmarks that share one control plane and one section of the page. */
const PLAIN = ["start-up", "gateway", ...LINKS, "surroundings", "size", "waiting"];
const PARTS = [...PLAIN, "charts", "repository", "raw", "large", "state", "interactive", "controller", "pulumi"];

const { values: flags } = parseArgs({
  options: {
    rounds: { type: "string", default: "3" },
    only: { type: "string", multiple: true, default: PARTS },
    "no-peers": { type: "boolean", default: false },
    charts: { type: "string" },
    write: { type: "boolean", default: false },
  },
});
const rounds = Number(flags.rounds);

function describeSetting(lab: Lab): string {
  const helm = lab.output("helm", ["version", "--template", "{{.Version}}"]);
  const kubectl = /v[\d.]+/.exec(lab.output("kubectl", ["version", "--client"]))?.[0];
  const machine = `${cpus().length} cores (${cpus()[0]?.model}) and ${Math.round(totalmem() / 2 ** 30)} GB`;
  return `Medians of ${rounds}, on ${machine}, which the tools share with the control plane. Kubernetes ${lab.sandbox.version}, kubectl ${kubectl}, Helm ${helm}, Node ${process.version}.`;
}

async function writeSection(name: string, figures: string): Promise<void> {
  const page = path.join(ROOT, "docs/performance.md");
  const text = readFileSync(page, "utf8").replace(
    new RegExp(`<!-- ${name} -->[^]*?<!-- /${name} -->`),
    () => `<!-- ${name} -->\n\n${figures}\n\n<!-- /${name} -->`,
  );
  writeFileSync(page, await format(text, { ...(await resolveConfig(page)), filepath: page }));
}

async function measurePlainObjects(lab: Lab): Promise<string> {
  const samples = new Samples();
  const repeat = async (part: string, action: (round: number) => Promise<void>): Promise<void> => {
    for (let round = 0; round < rounds && flags.only.includes(part); round++) await action(round);
  };
  await repeat("start-up", () => startUp(lab, samples));
  await repeat("gateway", () => previewGatewayApi(lab, samples));
  for (const link of LINKS)
    await repeat(link, (round) =>
      comparePeers(lab, samples, link, round, ({ tool }) => !flags["no-peers"] || !/^(kubectl|helm)/.test(tool)),
    );
  if (flags.only.includes("surroundings")) await varySurroundings(lab, samples, rounds);
  await repeat("size", (round) => growTenfold(lab, samples, round));
  const waiting = flags.only.includes("waiting") ? await measureWaiting(lab) : undefined;
  if (flags.write) writeFileSync(path.join(ROOT, "docs/performance.svg"), renderChart(samples));
  return renderReport(samples, waiting, describeSetting(lab));
}

async function measurePulumi(lab: Lab): Promise<string> {
  const samples = new Samples();
  if (!hasPulumi(lab)) console.error("Pulumi is left out. It needs `pulumi` on the PATH, and KEELSON_PULUMI_MODULES.");
  else for (let round = 0; round < rounds; round++) await comparePulumi(lab, samples, round);
  return renderPulumiReport(samples);
}

/** The sections of the page. Each has a control plane of its own, and is empty if it was left out. */
const SECTIONS: Record<string, (lab: Lab) => Promise<string>> = {
  figures: measurePlainObjects,
  charts: async (lab) =>
    flags.charts
      ? previewCharts(lab, rounds, flags.charts)
      : (console.error("Charts are left out. Name their folder with --charts."), ""),
  repository: (lab) => measureRepositories(lab, rounds, !flags["no-peers"]),
  raw: (lab) => measureAgainstRawList(lab, rounds),
  large: (lab) => measureLargeStacks(lab, rounds),
  state: measureState,
  interactive: (lab) => measureInteractive(lab, rounds),
  controller: measureController,
  pulumi: measurePulumi,
};

async function main(): Promise<void> {
  const stray = flags.only.find((part) => !PARTS.includes(part));
  if (stray || !(rounds >= 1))
    throw new Error(
      `Usage: bench [--rounds N] [--only ${PARTS.join("|")}]... [--charts FOLDER] [--no-peers] [--write]`,
    );
  const plain = PLAIN.filter((part) => flags.only.includes(part));
  if (flags.write && (rounds < 3 || flags["no-peers"] || (plain.length > 0 && plain.length < PLAIN.length)))
    throw new Error(`--write needs at least three rounds, the peers, and all or none of: ${PLAIN.join(", ")}.`);
  for (const [name, measure] of Object.entries(SECTIONS)) {
    if (
      name === "figures" ? plain.length === 0 : !flags.only.includes(name) || (name === "pulumi" && flags["no-peers"])
    )
      continue;
    const lab = await Lab.start();
    const figures = await measure(lab).finally(() => lab.stop());
    console.log(`${figures}\n`);
    if (flags.write && figures) await writeSection(name, forManual(figures));
  }
}

main().then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
