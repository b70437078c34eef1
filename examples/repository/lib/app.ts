// The component that all the applications share. A change here reaches each program that imports it.
import { ComponentResource, Config, type Input, StackReference } from "keelson";
import { WebService } from "keelson/patterns";

/** A web server on a subdomain of the platform's domain. */
export class App extends ComponentResource {
  constructor(name: string, env: Record<string, Input<string>> = {}) {
    super("example:index:App", name);
    const platform = new StackReference(`${name}-platform`, { name: "platform" }, { parent: this });
    const domain = platform.requireOutput("domain");
    const image = `busybox:${new Config().require("imageTag")}`;
    const command = ["httpd", "-f", "-p", "8080"];
    new WebService(name, { image, command, port: 8080, env: { DOMAIN: domain, ...env } }, { parent: this });
  }
}
