import { execFileSync } from "node:child_process";
import { BIN, project } from "@test-support/project";

test("bash completes commands and flags", async () => {
  const { keelson, write, folder } = project({});
  write("script", (await keelson("completion", "bash")).out);
  const script = `keelson() { "$NODE" "$BIN" "$@"; }
    _get_comp_words_by_ref() { words=("\${COMP_WORDS[@]}"); cword=$COMP_CWORD; cur=\${words[cword]}; prev=\${words[cword-1]}; }
    source ./script; handler=$(complete -p keelson | grep -o '_[a-z_]*')
    for line in "keelson port-" "keelson up --excl"; do COMP_WORDS=($line); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); $handler; echo "\${COMPREPLY[@]}"; done`;
  const env = { ...process.env, NODE: process.execPath, BIN };
  expect(execFileSync("bash", ["-c", script], { cwd: folder, env, stdio: "pipe" }).toString()).toBe(
    "port-forward\n--exclude\n",
  );
});
