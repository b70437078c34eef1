import { gunzipSync } from "node:zlib";
import { GeneratedSecret, Job, Secret, interpolate } from "keelson";
import { writes } from "@test-support/state";
import {
  api,
  deploy,
  failure,
  jobSpec,
  type TestStack,
  ok,
  other,
  stateful,
  testStack,
} from "@test-support/deployable";
import { changes } from "@test-support/stacks";
import { decodeDocument } from "../../../src/state/encoding";

describe("a generated value", () => {
  const BY_HAND = "set-by-hand-1234";
  const valueOf = async (stack: TestStack, name = "db", key = "password") =>
    atob((await stack.get("Secret", name)).data[key]);
  const setByHand = (stack: TestStack) =>
    other(stack, "kubectl-edit").patch("Secret", "db", { data: { password: btoa(BY_HAND) } });
  const program =
    ({ version = "1", rotation = undefined as string | undefined, failing = false } = {}) =>
    () => {
      const keys = { password: { rotation }, token: {} };
      const { password } = new GeneratedSecret("db", { keys, stringData: { version } }).stringData;
      new Secret("url", { stringData: { url: interpolate`postgres://shop:${password}@db` } });
      if (failing) new Job("job", { spec: jobSpec("false", { "exit-code": "1" }) });
      return { password };
    };
  const withoutProgram = (stack: TestStack) => stack.with(undefined, { program: undefined });

  test.concurrent("survives a failed atomic run and a rollback, also where it is copied", async () => {
    const stack = await testStack();
    await ok(stack.with(program()).up());
    await setByHand(stack);
    const expectKept = async () => {
      expect([await valueOf(stack), await valueOf(stack, "url", "url")]).toEqual([
        BY_HAND,
        `postgres://shop:${BY_HAND}@db`,
      ]);
      expect((await withoutProgram(stack).outputs({ showSecrets: true })).outputs).toEqual({ password: BY_HAND });
    };
    await failure(stack.with(program({ failing: true })).up({ atomic: true }));
    await expectKept();
    await ok(stack.with(program({ version: "2" })).up());
    await ok(withoutProgram(stack).rollback(1));
    await expectKept();
    expect(await valueOf(stack, "db", "version")).toBe("1");
    expect(JSON.stringify(stack.events)).not.toContain(BY_HAND);
  });

  test.concurrent.each([true, false])(
    "survives a rollback to a revision of release 0.1 (program: %s)",
    async (known) => {
      const stack = await stateful();
      await ok(stack.with(program()).up());
      for (const suffix of ["", "-r1"]) {
        const { data } = await api("GET", stack.headPath + suffix);
        const stored = decodeDocument(gunzipSync(Buffer.from(data.content, "base64")), "nodes");
        await stack.tamper(
          { content: JSON.stringify(stored, (key, value) => (key === "generated" ? undefined : value)) },
          suffix,
        );
      }
      await setByHand(stack);
      await ok((known ? stack.with(program()) : withoutProgram(stack)).rollback(1));
      expect(await valueOf(stack)).toBe(BY_HAND);
    },
  );

  test.concurrent("survives a change by hand while the run waits for its confirmation", async () => {
    const stack = await testStack();
    await ok(stack.with(program()).up());
    const confirm = () => setByHand(stack).then(() => true);
    expect(await failure(stack.with(program({ version: "2" })).up({ confirm }))).toContain("changed during this run");
    expect(await valueOf(stack)).toBe(BY_HAND);
  });

  test.concurrent("survives --replace, which says so, also if the run dies half way", async () => {
    const stack = await stateful();
    await ok(stack.with(program()).up());
    const [before, replace] = [await valueOf(stack), ["Secret/db"]];
    const { warnings, steps } = await ok(stack.with(program()).up({ replace }));
    expect([warnings.join(), steps[0].note]).toEqual([
      expect.stringContaining("rotation"),
      expect.stringContaining("values stay"),
    ]);
    await stack.killed(
      (via) => stack.with(program(), via).up({ replace }),
      (request) => writes(request, "/secrets/db"),
    );
    expect(await stack.get("Secret", "db")).toBeUndefined();
    await ok(stack.with(program()).up());
    expect(await valueOf(stack)).toBe(before);
  });

  test.concurrent("is made anew whenever its rotation changes, and only then", async () => {
    const stack = await testStack();
    const seen: string[] = [];
    const up = async (rotation?: string) => (
      await deploy(stack, program({ rotation })),
      seen.push(await valueOf(stack))
    );
    await up();
    const token = await valueOf(stack, "db", "token");
    await up("a");
    await up("a");
    await up("b");
    await ok(withoutProgram(stack).rollback());
    await up("b");
    await other(stack, "kubectl").patch("Secret", "db", { metadata: { annotations: { "keelson/rotation": null } } });
    await up("b");
    await up();
    expect(seen.map((value) => seen.indexOf(value))).toEqual([0, 1, 1, 3, 3, 3, 3]);
    expect([await valueOf(stack, "db", "token"), await valueOf(stack, "url", "url")]).toEqual([
      token,
      expect.stringContaining(seen[3]),
    ]);
  });

  test.concurrent("is kept by an adoption, whatever its rotation", async () => {
    const stack = await testStack();
    await other(stack, "kubectl").create({
      kind: "Secret",
      metadata: { name: "db" },
      data: { password: btoa(BY_HAND) },
    });
    await deploy(stack, program({ rotation: "a" }), undefined, { adopt: true });
    expect(await valueOf(stack)).toBe(BY_HAND);
  });
});

test.concurrent("a GeneratedSecret makes each value once, keeps it, and shows none", async () => {
  const stack = await testStack();
  const program = (keys) => () => {
    const made = new GeneratedSecret("made", { keys });
    new Secret("url", { stringData: { url: made.stringData.pin.apply((pin) => `db://${pin}`) } });
    return { pin: made.stringData.pin };
  };
  const first = await ok(stack.with(program({ pin: { length: 12, alphabet: "abc" } })).up());
  const pin = atob((await stack.get("Secret", "made")).data.pin);
  expect(pin).toMatch(/^[abc]{12}$/);
  expect(atob((await stack.get("Secret", "url")).data.url)).toBe(`db://${pin}`);

  expect(changes(await ok(stack.with(program(["pin"])).preview({ verify: true })))).toEqual([]);
  expect(changes(await ok(stack.with(program(["pin", "token"])).up()))).toEqual(["update Secret/made"]);
  const { data } = await stack.get("Secret", "made");
  expect([atob(data.pin), atob(data.token).length]).toEqual([pin, 32]);
  expect(JSON.stringify([first, stack.events])).not.toMatch(new RegExp(`${pin}|${data.pin}`));
});
