import { compareSync } from "bcryptjs";
import { Secret, random } from "keelson";
import { broken, changes, failure, latch, ok, proxy, testStack, writes } from "@test-support/state";
import { project } from "@test-support/project";

type Made = Awaited<ReturnType<typeof testStack>>;
const stored = async (stack: Made, name = "db") =>
  Object.fromEntries(
    Object.entries<string>((await stack.get("Secret", name)).data).map(([key, text]) => [key, atob(text)]),
  );
const database =
  (args = {}, opts = {}) =>
  () => {
    const password = new random.RandomPassword("db", { length: 24, ...args }, opts);
    new Secret("db", { stringData: { password: password.result } });
    return { password: password.result };
  };

test.concurrent("each kind has its shape, is made once, and is secret where Pulumi's is", async () => {
  const stack = await testStack();
  const program = () => {
    const password = new random.RandomPassword("password", {
      length: 12,
      minNumeric: 6,
      minSpecial: 6,
      overrideSpecial: "_",
    });
    const id = new random.RandomId("id", { byteLength: 4, prefix: "x-" });
    const bytes = new random.RandomBytes("bytes", { length: 5 });
    const values = {
      password: password.result,
      hash: password.bcryptHash,
      bytes: bytes.hex,
      text: new random.RandomString("text", { length: 30, special: false, upper: false }).result,
      hex: id.hex,
      dec: id.dec,
      uuid: new random.RandomUuid("uuid").result,
      integer: new random.RandomInteger("integer", { min: -3, max: -3 }).result.apply(String),
      pet: new random.RandomPet("pet", { length: 3, prefix: "my", separator: "_" }).id,
      order: new random.RandomShuffle("order", { inputs: ["a", "b", "c"] }).results.apply((all) => all.join("")),
    };
    new Secret("db", { stringData: values });
    return values;
  };
  expect(changes(await ok(stack.with(program).preview()))).toContain("create RandomPassword/password");
  const first = await ok(stack.with(program).up());
  const made = await stored(stack);
  expect(made).toMatchObject({
    password: expect.stringMatching(/^[\d_]{12}$/),
    bytes: expect.stringMatching(/^[\da-f]{10}$/),
    text: expect.stringMatching(/^[a-z\d]{30}$/),
    dec: `x-${parseInt(made.hex!.slice(2), 16)}`,
    uuid: expect.stringMatching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/),
    integer: "-3",
    pet: expect.stringMatching(/^my(_[a-z]+){3}$/),
  });
  expect(made.password!.replace(/\d/g, "")).toBe("______");
  expect([...made.order!].sort()).toEqual(["a", "b", "c"]);
  expect(compareSync(made.password!, made.hash!)).toBe(true);
  const shown = JSON.stringify([first, stack.events]);
  expect(
    Object.keys(made)
      .filter((key) => !shown.includes(made[key]!))
      .sort(),
  ).toEqual(["bytes", "hash", "password"]);

  expect(changes(await ok(stack.with(program).up()))).toEqual([]);
  expect(await stored(stack)).toEqual(made);
});

test.concurrent(
  "a value changes with its keepers alone, and a rollback brings back the value of its time",
  async () => {
    const stack = await testStack();
    await ok(stack.with(database({ keepers: { round: "1" } })).up());
    const first = await stored(stack);
    await stack.kubectl(["delete", "secret", "db"]);
    await ok(stack.with(database({ keepers: { round: "1" }, special: true })).up());
    expect(await stored(stack)).toEqual(first);

    const next = stack.with(database({ keepers: { round: "2" } }));
    expect(changes(await ok(next.up()))).toEqual(["replace RandomPassword/db", "update Secret/db"]);
    const second = await stored(stack);
    expect(second).not.toEqual(first);
    await ok(next.rollback());
    expect(await stored(stack)).toEqual(first);
    await ok(next.up());
    expect(await stored(stack)).toEqual(second);
  },
);

test.concurrent("a value outlasts the undoing of the run that made it", async () => {
  const stack = await testStack();
  await ok(stack.with().up());
  let seen = "";
  const failing = () => {
    const { password } = database()();
    new Secret("seen", { stringData: { password: password.apply((value) => (seen = value)) } });
    broken();
  };
  await failure(stack.with(failing).up({ atomic: true }));
  expect(await stack.get("Secret", "db")).toBeUndefined();
  await ok(stack.with(database()).up());
  expect(await stored(stack)).toEqual({ password: seen });
});

test.concurrent("a value is stored before its first use, so a kill there doesn't lose it", async () => {
  const stack = await testStack();
  const used = latch();
  let sent = "";
  const link = await proxy((request) => {
    if (sent || !writes(request, "/secrets/db")) return "pass";
    sent = request.body;
    used.open();
    return "stall";
  });
  const user = project({
    "stack.ts": `import { Secret, random, run } from "keelson";
      new Secret("db", { stringData: { password: new random.RandomPassword("db", { length: 24, special: false }).result } });
      run({ name: "${stack.name}" });`,
  });
  const flags = ["--kubeconfig", link.kubeconfig, "--namespace", stack.namespace];
  const { child, ended } = user.start(process.execPath, ["node_modules/keelson/dist/bin.js", "up", "--yes", ...flags]);
  await used;
  child.kill("SIGKILL");
  await ended;
  expect(await user.keelson("up", "--yes", ...flags)).toMatchObject({ code: 0 });
  const { password } = await stored(stack);
  expect([password, btoa(password!)].some((form) => sent.includes(form!))).toBe(true);
});

test.concurrent("an alias keeps a value, and protect forbids a new one and its removal", async () => {
  const stack = await testStack();
  await ok(stack.with(database({}, { protect: true })).up());
  const first = await stored(stack);
  expect(await failure(stack.with(database({ length: 30 }, { protect: true })).up())).toMatch(
    /length changed.*protected/,
  );
  expect(await failure(stack.with(() => void new Secret("other", {})).up())).toMatch(/RandomPassword db.*protect/s);
  const renamed = () => {
    const { result } = new random.RandomPassword("main", { length: 24 }, { aliases: [{ name: "db" }] });
    new Secret("db", { stringData: { password: result } });
  };
  await ok(stack.with(renamed).up());
  await ok(stack.with(renamed).up());
  expect(await stored(stack)).toEqual(first);
});

test.concurrent.each([
  [{ length: 0 }, "length must be a whole number from 1 to 65536"],
  [{ length: 1e9 }, "length must be a whole number from 1 to 65536"],
  [{ length: 4, minUpper: 3, minLower: 3 }, "less than the sum of the minimums"],
  [{ upper: false, lower: false, numeric: false, special: false }, "must be true"],
  [{ lenght: 3 }, "lenght is not an argument"],
])("%j is refused", async (args, message) => {
  const stack = await testStack();
  expect(await failure(stack.with(database(args)).up())).toMatch(new RegExp(`RandomPassword db.*${message}`, "s"));
  expect(await stack.get("Secret", "db")).toBeUndefined();
});
