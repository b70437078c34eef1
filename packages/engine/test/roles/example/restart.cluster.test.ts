import { readFileSync } from "node:fs";
import path from "node:path";
import { Resource } from "@keelson/core";
import { Deployment } from "keelson";
import { failure, history, ok, stateful, workload } from "@test-support/state";

// The one registration.
jest.mock("../../../src/roles", () => {
  const { roles } = jest.requireActual("../../../src/roles");
  const { restartRole } = jest.requireActual("./restart");
  return { roles: (one: any) => ((one.tag ?? one.body.role) === "restart" ? restartRole : roles(one)) };
});

class Restart extends Resource {
  constructor(name: string, args: object) {
    super("keelson:index:Restart", name, args as any, {}, { body: { role: "restart" } as any });
  }
}

const program = (trigger: string) => () => {
  new Restart("web", { deployment: "web", trigger });
  new Deployment("web", { spec: workload("web") });
};

test("a new kind of resource is ordered, planned, applied, rolled back and removed by the pipeline", async () => {
  const stack = await stateful();
  const mark = async () => (await stack.get("Deployment", "web")).spec.template.metadata.annotations["keelson/restart"];
  await ok(stack.with(program("a")).up());
  const first = await mark();
  expect((await ok(stack.with(program("a")).preview())).summary).toMatchObject({ update: 0, same: 2 });

  await ok(stack.with(program("b")).up());
  expect(await mark()).not.toBe(first);
  await ok(stack.with().rollback());
  expect(await mark()).toBe(first);
  expect(await history(stack.with())).toEqual(["1 ok", "2 ok", "3 ok"]);

  expect(await failure(stack.with(program("c")).up({ expectNoChanges: true }))).toContain("Changes were found");
  await ok(stack.with().destroy());
  expect(await stack.stateSecrets()).toEqual([]);
});

test("the manual shows this very role", () => {
  const source = readFileSync(path.join(__dirname, "restart.ts"), "utf8");
  const manual = readFileSync(path.join(__dirname, "../../../../../docs/architecture.md"), "utf8");
  expect(manual).toContain(source.slice(source.indexOf("/**")));
});
