import { execFileSync } from "node:child_process";
import { isSecret, output } from "@keelson/core";
import { programPath } from "@test-support/programs";
import { dataFromFiles } from "../src";
import { expand, folderOf } from "@test-support/expand";

const folder = folderOf({
  "site/index.html": "\ufeff<p>é</p>\r\n",
  "site/logo.png": Buffer.from([0x89, 0x50, 0xff]),
  "site/__proto__": "x",
  "site/sub/ignored": "x",
  "app.env": '\ufeff# note\r\n\r\n  A=b=c\r\nEMPTY=\r\nQ="x" # y\r\n',
  "dot.env": 'export A = "x\\n\\"y"\nKEY=\'one\ntwo\' # z\nB=plain # note\n',
  "bad.env": "A=1\nsecret line!\n",
  "a b.txt": "x",
  big: Buffer.alloc(1024 * 1024 + 1),
});

test("files and .env files give what kubectl create configmap gives", async () => {
  const create = (flag) =>
    JSON.parse(
      execFileSync(programPath("kubectl"), ["create", "configmap", "a", flag, "--dry-run=client", "-o", "json"], {
        encoding: "utf8",
      }),
    );
  const { data, binaryData } = create(`--from-file=${folder}/site`);
  expect(dataFromFiles(`${folder}/site`)).toEqual({ data, binaryData });
  const { result, warnings } = await expand(() => dataFromFiles({ envFiles: `${folder}/app.env` }));
  expect(result).toEqual({ data: create(`--from-env-file=${folder}/app.env`).data });
  expect(warnings).toEqual([expect.stringContaining("app.env:5: the quotes")]);
});

test("the dotenv format drops quotes and comments", () => {
  expect(dataFromFiles({ envFiles: `${folder}/dot.env`, envFormat: "dotenv" }).data).toEqual({
    A: 'x\n"y',
    KEY: "one\ntwo",
    B: "plain",
  });
});

test("a Secret's data is in base64, and secret", async () => {
  const { result, valueOf } = await expand(() =>
    dataFromFiles({ files: { logo: `${folder}/site/logo.png` }, secret: true }),
  );
  expect(await valueOf(result)).toEqual({ data: { logo: "iVD/" } });
  expect(await isSecret(output(result.data.logo))).toBe(true);
});

test.each([
  [{ files: `${folder}/*.nope` }, "no file is there"],
  [{ files: `${folder}/nope` }, "no such file"],
  [{ files: `${folder}/big` }, "larger than the 1 MiB"],
  [{ files: `${folder}/a b.txt` }, "a key may hold only"],
  [{ files: [`${folder}/site`, `${folder}/site/*.html`] }, "the key index.html also comes from"],
  [{ envFiles: `${folder}/bad.env` }, "bad.env:2: this is not KEY=value"],
])("bad input %# is refused", (args, message) => {
  expect(() => dataFromFiles(args)).toThrow(message);
});
