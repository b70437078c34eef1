import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { flag, type Workspace } from "./workspace";

// The post-renderer's source. It sends its input to Keelson, and hands helm one harmless object in its place.
const POST_RENDERER = `const url = process.env.KEELSON_CAPTURE;
process.stdin.pipe(require("http").request(url, { method: "PUT", agent: false }, (answer) => {
  answer.resume();
  console.log("apiVersion: v1\\nkind: List\\nitems: []");
}));`;

/** Installs the post-renderer. Helm 4 takes one only as a plugin. */
async function installPostRenderer(
  workspace: Workspace,
  major: number,
): Promise<{ flags: string[]; env: NodeJS.ProcessEnv }> {
  const plugins = `plugins-${randomUUID()}`;
  const script = await workspace.write(POST_RENDERER, `${plugins}/capture/capture.cjs`);
  if (major < 4)
    return { env: {}, flags: [...flag("post-renderer", process.execPath), ...flag("post-renderer-args", script)] };
  const plugin = {
    apiVersion: "v1",
    type: "postrenderer/v1",
    name: "capture",
    version: "1.0.0",
    runtime: "subprocess",
    runtimeConfig: { platformCommand: [{ command: "$KEELSON_NODE", args: [script] }] },
  };
  await workspace.write(JSON.stringify(plugin), `${plugins}/capture/plugin.yaml`);
  return {
    env: { HELM_PLUGINS: path.join(workspace.folder, plugins), KEELSON_NODE: process.execPath },
    flags: flag("post-renderer", "capture"),
  };
}

/** Runs helm so that it hands over its objects before it checks them. They come over loopback, since they may hold secrets. */
export async function capturingObjects<T>(
  workspace: Workspace,
  major: number,
  run: (flags: string[], env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<{ result: T; objects: string }> {
  const { flags, env } = await installPostRenderer(workspace, major);
  const token = `/${randomUUID()}`;
  let objects = "";
  const server = createServer((request, response) => {
    if (request.url !== token) return void response.destroy();
    text(request).then(
      (body) => ((objects = body), response.end()),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}${token}`;
    const result = await run(flags, { ...env, KEELSON_CAPTURE: address });
    return { result, objects };
  } finally {
    server.close();
  }
}
