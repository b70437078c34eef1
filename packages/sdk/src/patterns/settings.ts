import { ConfigMap, type Input, KeelsonError, Secret, isSecret, output, type types } from "../index";
import { asText, mapInput, unexpanded } from "./literals";
import type { Parts } from "./parts";

/** Where `env` and `files` go. */
export interface Settings {
  configMap: ConfigMap | undefined;
  secret: Secret | undefined;
  env: types.input.core.v1.EnvVar[];
  volumes: types.input.core.v1.Volume[];
  mounts: types.input.core.v1.VolumeMount[];
}

interface Setting {
  name: string;
  key: string;
  value: Input<string>;
  isSecret: boolean;
}

/** Makes a name from each path: `/var/lib/data` gives `var-lib-data`. */
export function pathNames(paths: readonly string[], owner: string, unwanted: RegExp): string[] {
  const names = paths.map((path) => path.replace(unwanted, "-").replace(/^[-.]+|-+$/g, ""));
  const wrong = paths.find(
    (path, index) => !path.startsWith("/") || !names[index] || names.indexOf(names[index]) < index,
  );
  if (wrong !== undefined)
    throw new KeelsonError(
      `${owner}: the path ${JSON.stringify(wrong)} must be absolute, and differ from the others in more than punctuation.`,
    );
  return names;
}

async function classify(values: Record<string, Input<string>>, keys: readonly string[]): Promise<Setting[]> {
  const settings = Object.entries(values).map(async ([name, value], index) => ({
    name,
    value,
    key: keys[index]!,
    isSecret: await isSecret(output(value)),
  }));
  return (await Promise.all(settings)).filter(({ value }) => value != null);
}

/** A variable's key in the Secret. A variable may have a name that no key can, or that of a file's key. */
const variableKey = (name: string): string =>
  /^(?!file\.|env\.|\.)[\w.-]+$/.test(name) ? name : `env.${Buffer.from(name).toString("hex")}`;

/** Whether an Output is secret takes a moment to tell, so this makes its objects a little later than the others. */
export function placeSettings(parts: Parts): Promise<Settings> {
  const { env = {}, files = {} } = parts.args;
  const fileKeys = pathNames(Object.keys(files), parts.name, /[^\w.-]+/g).map((name) => `file.${name}`);
  const text = ({ name, value, isSecret: isHidden }: Setting, spell?: (text: string) => string): Input<string> =>
    mapInput(value, (known) => {
      const spelled = (spell ?? String)(asText(known));
      if (isHidden || typeof value !== "object") return spelled;
      // Inside a callback, `isSecret` tells whether that was given a secret.
      return isSecret(output(known)).then((isLate) => {
        if (isLate) throw new KeelsonError(`${parts.name}: ${name} has turned out to be secret. Wrap it in secret().`);
        return spelled;
      });
    });
  const dataOf = (settings: Setting[]): Record<string, Input<string>> =>
    Object.fromEntries(settings.map((one) => [one.key, text(one)]));
  return Promise.all([classify(env, Object.keys(env).map(variableKey)), classify(files, fileKeys)]).then(
    ([variables, texts]) => {
      const hidden = [...variables, ...texts].filter((one) => one.isSecret);
      const plain = texts.filter((one) => !one.isSecret);
      const secret = hidden.length > 0 ? parts.make("secret", Secret, { stringData: dataOf(hidden) }) : undefined;
      const configMap = plain.length > 0 ? parts.make("configMap", ConfigMap, { data: dataOf(plain) }) : undefined;
      return {
        secret,
        configMap,
        env: variables.map((one) => ({
          name: one.name,
          ...(one.isSecret
            ? { valueFrom: { secretKeyRef: { name: secret?.metadata.name, key: one.key } } }
            : { value: text(one, (plain) => unexpanded(plain, parts)) }),
        })),
        volumes: [
          ...(configMap ? [{ name: "files", configMap: { name: configMap.metadata.name } }] : []),
          ...(plain.length < texts.length
            ? [{ name: "secret-files", secret: { secretName: secret?.metadata.name } }]
            : []),
        ],
        mounts: texts.map(({ name, key, isSecret: isHidden }) => ({
          name: isHidden ? "secret-files" : "files",
          mountPath: name,
          subPath: key,
          readOnly: true,
        })),
      };
    },
  );
}
