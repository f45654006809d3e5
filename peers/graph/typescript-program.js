// Builds one program of a repository's files, in which its own packages resolve to their sources.
import fs from "node:fs";
import path from "node:path";

import ts from "typescript";

/**
 * The program of the files named on standard input. The arguments name the repository's package.json files.
 * @returns {{ program: ts.Program, files: ts.SourceFile[] }}
 */
export function loadProgram() {
  const names = fs.readFileSync(0, "utf8").split("\n").map((name) => path.resolve(name));
  const program = ts.createProgram(names, {
    allowJs: true,
    checkJs: true,
    noEmit: true,
    strict: true,
    esModuleInterop: true,
    resolveJsonModule: true,
    allowImportingTsExtensions: true,
    jsx: ts.JsxEmit.Preserve,
    target: ts.ScriptTarget.ESNext,
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    // Unrelated scripts would otherwise share one global scope.
    moduleDetection: ts.ModuleDetectionKind.Force,
    typeRoots: [path.join(import.meta.dirname, "node_modules/@types")],
    paths: Object.assign({}, ...process.argv.slice(2).map(packagePaths), configuredPaths()),
  });
  return { program, files: names.flatMap((name) => program.getSourceFile(name) ?? []) };
}

/**
 * The path of a file, relative to the repository, and the line of an offset in it.
 * @param {ts.SourceFile} file
 * @param {number} offset
 * @returns {[string, number]}
 */
export function site(file, offset) {
  // The compiler's own numbering also counts Unicode's line separators.
  const line = /[\u2028\u2029]/.test(file.text)
    ? file.text.slice(0, offset).split("\n").length
    : file.getLineAndCharacterOfPosition(offset).line + 1;
  return [path.relative(".", file.fileName), line];
}

/**
 * Maps a package's name to its sources, since what its manifest points to has not been built.
 * @param {string} manifest
 * @returns {ts.MapLike<string[]>}
 */
function packagePaths(manifest) {
  const { name, main = "index" } = ts.readConfigFile(manifest, ts.sys.readFile).config ?? {};
  const folders = [path.resolve(manifest, ".."), path.resolve(manifest, "../src")];
  if (!name) return {};
  const entry = path.resolve(manifest, "..", main.replace(/^(\.\/)?dist\//, ""));
  return {
    [name]: [entry.replace(/\.\w+$/, ""), ...folders.map((folder) => path.join(folder, "index"))],
    [`${name}/*`]: folders.map((folder) => path.join(folder, "*")),
  };
}

/**
 * The aliases in the tsconfig.json at the repository's root.
 * @returns {ts.MapLike<string[]>}
 */
function configuredPaths() {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { paths = {}, baseUrl = "." } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd()).options;
  return Object.fromEntries(
    Object.entries(paths).map(([alias, targets]) => [alias, targets.map((it) => path.resolve(baseUrl, it))]),
  );
}
