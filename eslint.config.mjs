import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "coverage", "docs/api", "packages/*/src/generated"] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
    },
  },
  {
    files: ["packages/*/src/**/*.ts", "packages/*/scripts/**/*.ts", "packages/ui/web/**/*.{ts,tsx}"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-floating-promises": "error",
    },
  },
  {
    // Only a role or a feature may know a kind of resource. The few questions that the pipeline asks are in model/nodes.ts.
    files: ["packages/engine/src/{model,manifests,refusals,session,state,pipeline}/**/*.ts"],
    ignores: ["packages/engine/src/model/nodes.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "MemberExpression[property.name='tag'], MemberExpression[property.name='role'][object.property.name='body'], MemberExpression[property.name='role'][object.name='body'], BinaryExpression[operator=/^[!=]==$/] > Identifier[name='tag'], BinaryExpression > CallExpression[callee.name='roleName'] ~ Literal",
          message: "Ask the resource's role, or give RoleTraits a field. Don't branch on the role's name.",
        },
      ],
    },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  { files: ["packages/*/test/**", "test-support/**"], rules: { "@typescript-eslint/no-explicit-any": "off" } },
);
