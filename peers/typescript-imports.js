// Prints the import edges that the TypeScript compiler finds among some files, for tests/real.
// Usage: node typescript-imports.js ROOT FILE...
import fs from "node:fs";
import path from "node:path";

import ts from "typescript";

const [root, ...files] = process.argv.slice(2);
const options = { allowJs: true, module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler };
const edges = files.flatMap((file) => {
  const absolute = path.join(root, file);
  const { importedFiles } = ts.preProcessFile(fs.readFileSync(absolute, "utf8"), true, true);
  return importedFiles
    .map(({ fileName }) => ts.resolveModuleName(fileName, absolute, options, ts.sys).resolvedModule)
    .filter(Boolean)
    .map(({ resolvedFileName }) => [file, path.relative(root, resolvedFileName)]);
});
console.log(JSON.stringify(edges));
