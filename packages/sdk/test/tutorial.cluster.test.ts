import { readFileSync } from "node:fs";
import path from "node:path";
import { ROOT, project } from "@test-support/project";
import { testKubeconfig } from "@test-support/stacks";

const words = (text: string) => text.trim().split(/\s+/);

/** Whether a printed line has the words of a line in the tutorial, in their order. */
function shows(printed: string, wanted: string): boolean {
  const rest = words(printed).values();
  return words(wanted).every((word) => {
    for (let next; !(next = rest.next()).done;)
      if (next.value.replace(/:$/, "") === word.replace(/:$/, "")) return true;
    return false;
  });
}

test("each command of the tutorial prints what the tutorial shows", async () => {
  const page = readFileSync(path.join(ROOT, "docs/tutorial.md"), "utf8");
  const folder = project({}, { KUBECONFIG: testKubeconfig() });
  let [program, commands] = ["", 0];
  for (const [, language, block] of page.matchAll(/^```(ts|diff|console)\n([^]*?)\n```/gm)) {
    const [first, ...rest] = block!.split("\n");
    if (language !== "console") {
      expect(language === "ts" || program.includes(first!.slice(1))).toBe(true);
      program = language === "ts" ? block! : program.replace(first!.slice(1), rest[0]!.slice(1));
      folder.write("stack.ts", program);
      continue;
    }
    // The tests' own sandbox stands in for the shared one.
    const args = first!
      .replace("$ npx keelson ", "")
      .replace(" --sandbox", "")
      .match(/"[^"]*"|\S+/g)!;
    const { code, out, err } = await folder.keelson(...args.map((arg) => arg.replaceAll('"', "")));
    const printed = `${out}\n${err}`.split("\n");
    const missing = rest.filter((line) => !printed.some((one) => shows(one, line)));
    expect({ first, code, missing, printed }).toEqual({
      first,
      code: Number(block!.includes("error:")),
      missing: [],
      printed,
    });
    commands++;
  }
  expect(commands).toBe(9);
});
