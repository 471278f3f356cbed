import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

export default defineConfig(
  globalIgnores([
    "dist",
    ".scratch",
    "runtimes/python",
    "test/**/expected",
    "test/**/fixtures",
    "examples/extensions/generated",
  ]),
  { linterOptions: { reportUnusedDisableDirectives: "error" } },
  js.configs.recommended,
  tseslint.configs.strict,
  {
    // The folders that tsconfig.json covers.
    files: [
      "{generator,runtimes,generated,kits,scripts,examples,bench}/**/*.ts",
    ],
    // Their imports must first be generated or installed. test/examples compiles them.
    ignores: ["examples/{extensions,temporal}/**"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": [
        "error",
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      "@typescript-eslint/restrict-template-expressions": [
        "error",
        { allowAny: false, allowNullish: false, allowRegExp: false },
      ],
    },
  },
  {
    // ts-morph builds its node classes from mixins, which this rule takes for look-alikes.
    files: ["generator/targets/typescript/handlers/*.ts"],
    rules: { "@typescript-eslint/no-unsafe-class-instance-assignment": "off" },
  },
  {
    // Bindings cover what a schema deprecates, and a task may still ask for sampling and roots.
    files: ["generated/**/*.ts", "kits/tasks/server/{context,questions}.ts"],
    rules: { "@typescript-eslint/no-deprecated": "off" },
  },
  {
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": [
        "error",
        { argsIgnorePattern: "^_", ignoreRestSiblings: true },
      ],
    },
  },
);
