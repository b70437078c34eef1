/** The server reads an apply as YAML, which rejects or folds some characters that JSON leaves unescaped. */
export function escapeForYaml(json: string): string {
  return json.replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
