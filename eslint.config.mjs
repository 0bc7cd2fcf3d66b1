import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  {
    // A page's scripts are embedded in it as classic scripts, after the libraries.
    files: ["bench/**/*.js"],
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.browser, Chart: "readonly", THREE: "readonly" },
    },
    // They share one scope, which only tsc sees whole.
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  // A test hands some of its functions to the browser.
  { files: ["tests/**/*.mjs"], languageOptions: { globals: globals.browser } },
];
