// A web server that restarts, once, when its configuration changes.
//
//   npx keelson up examples/config-rollout/stack.ts --sandbox
//   npx keelson up examples/config-rollout/stack.ts --sandbox --config greeting=Welcome
import { Config, ConfigMap, Deployment, GeneratedSecret, run } from "keelson";

const greeting = new Config().get("greeting", { pattern: /^[\w ,.!]+$/ }) ?? "Hello";
const site = new ConfigMap("site", {
  data: { "default.conf": `server { listen 80; return 200 "${greeting}\\n"; }\n` },
});

// Made on the first run, and kept from then on.
const session = new GeneratedSecret("session", { keys: ["SESSION_KEY"] });

const labels = { app: "greeter" };
const greeter = new Deployment("greeter", {
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: {
        containers: [
          {
            name: "nginx",
            image: "nginx:1.28",
            envFrom: [{ secretRef: { name: session.metadata.name } }],
            volumeMounts: [{ name: "site", mountPath: "/etc/nginx/conf.d" }],
          },
        ],
        // The Output is what ties the pods to the content. With the literal name "site", they would keep running.
        volumes: [{ name: "site", configMap: { name: site.metadata.name } }],
      },
    },
  },
});

run({ name: "config-rollout", outputs: { generation: greeter.metadata.generation } });
