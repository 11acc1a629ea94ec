// Run from the repository root, as `npm run lint` does: the patterns are relative to it.
import js from "@eslint/js";
import globals from "globals";

/** The parts of client-web/ that each directory must not import. Type imports in JSDoc are not checked. */
const PAGE_CODE = ["ui/*", "pages/*", "app-context.js", "room-names.js"];
const FORBIDDEN_IMPORTS = {
  codec: ["net/*", "storage/*", "render/*", "input/*", "view/*", ...PAGE_CODE],
  "{net,storage}": ["render/*", "input/*", "view/*", ...PAGE_CODE],
  "{render,input}": ["net/*", "storage/*", "view/*", ...PAGE_CODE],
  view: ["storage/*", ...PAGE_CODE],
  ui: ["pages/*"],
};

export default [
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "object-shorthand": "error",
      "prefer-const": "error",
    },
  },

  ...Object.entries(FORBIDDEN_IMPORTS).map(([directory, paths]) => ({
    files: [`client-web/${directory}/**`],
    rules: { "no-restricted-imports": ["error", { patterns: paths.map((path) => `**/${path}`) }] },
  })),
  // These directories also run under Node, so they must not use the DOM.
  { files: ["client-web/{codec,net,storage}/**"], languageOptions: { globals: globals["shared-node-browser"] } },
  {
    files: ["client-web/*.js", "client-web/{render,input,view,ui,pages}/**"],
    languageOptions: { globals: globals.browser },
  },

  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  // These files pass functions to a page, which evaluates them.
  {
    files: ["tests/browser/**", "tests/support/{browser,pond-page}.js"],
    languageOptions: { globals: globals.browser },
  },
];
