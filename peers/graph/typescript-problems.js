// Prints the compiler's errors in some files, one a line: [path, line, code, message].
// Usage, in the repository: node typescript-problems.js PACKAGE_JSON... <PATHS
import ts from "typescript";

import { loadProgram, site } from "./typescript-program.js";

const { program, files } = loadProgram();
for (const file of files) {
  for (const problem of [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]) {
    const [message] = ts.flattenDiagnosticMessageText(problem.messageText, "\n").split("\n");
    console.log(JSON.stringify([...site(file, problem.start ?? 0), problem.code, message]));
  }
}
