// @ts-check
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const STATIC = "featcore/lab/live/static";

/** Only the browser tests check these. Any other file is linted, and type-checked if it is source. */
const UNCHECKED = [
  `${STATIC}/{backup,bar,chart,connection,dots,downloads,extra,files,format,frame,gestures}.js`,
  `${STATIC}/{look,marks,offline,pane,saving,slider,stage,streamlit,view,wire}.js`,
  `${STATIC}/layers/{inspector,matches,outline,pairs,points,regions}.js`,
];

/**
 * With `checkJs`, tsc would follow imports into the unchecked files. So each file opts in.
 * @type {import("eslint").Rule.RuleModule}
 */
const tsCheck = {
  create: (context) => ({
    Program(node) {
      if (context.sourceCode.lines[0] !== "// @ts-check") {
        context.report({ node, message: "Start the file with // @ts-check." });
      }
    },
  }),
};

export default defineConfig(
  globalIgnores([".venv", ...UNCHECKED]),
  js.configs.recommended,
  {
    files: ["featcore/**/*.js"],
    languageOptions: { globals: globals.browser },
    plugins: { featcore: { rules: { "ts-check": tsCheck } } },
    rules: { "featcore/ts-check": "error" },
  },
  { files: ["tests/**/*.js"], languageOptions: { globals: globals.node } },
);
