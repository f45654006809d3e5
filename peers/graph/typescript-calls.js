// Prints each call that the compiler resolves, one a line: [name, path, line, [[name, path, line, isMethod], ...]].
// Usage, in the repository: node typescript-calls.js PACKAGE_JSON... <PATHS
import ts from "typescript";

import { loadProgram, site } from "./typescript-program.js";

/** @typedef {[name: string, path: string, line: number, isMethod: boolean]} Definition */

const { program, files } = loadProgram();
const checker = program.getTypeChecker();
const ownFiles = new Set(files);
files.forEach(visit);

/** @param {ts.Node} node */
function visit(node) {
  if (ts.isCallExpression(node) || (ts.isNewExpression(node) && node.arguments)) {
    const callee = ts.isNonNullExpression(node.expression) ? node.expression.expression : node.expression;
    const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
    if (ts.isMemberName(name)) printCall(name);
  }
  ts.forEachChild(node, visit);
}

/** @param {ts.MemberName} name */
function printCall(name) {
  const symbol = checker.getSymbolAtLocation(name);
  if (!symbol) return;
  // A member of a union or of a mapped type stands for the members that it was made from.
  const origins = checker.getRootSymbols(followImports(symbol)).filter((it) => it.declarations?.length);
  if (origins.length === 0) return;
  const targets = origins.flatMap(definitionsOf);
  if (targets.length === 0 && holdsNamesake(name)) return;
  console.log(JSON.stringify([name.text, ...site(name.getSourceFile(), name.getStart()), targets]));
}

/**
 * Follows aliases, and names that are destructured from a module, as in `const { f } = await import("m")`.
 * @param {ts.Symbol} symbol
 * @returns {ts.Symbol}
 */
function followImports(symbol) {
  if (symbol.flags & ts.SymbolFlags.Alias) return checker.getAliasedSymbol(symbol);
  const binding = symbol.valueDeclaration;
  if (!binding || !ts.isBindingElement(binding)) return symbol;
  const source = checker.getTypeAtLocation(binding.parent);
  const member = source.getProperty((binding.propertyName ?? binding.name).getText());
  const moduleSymbol = source.getSymbol();
  return member && moduleSymbol && moduleSymbol.flags & ts.SymbolFlags.Module ? followImports(member) : symbol;
}

/**
 * Whether the callee is a variable or property that holds a function of the same name, as after `return { f }`.
 * Such a call may fairly be counted for that function or not, so it is left out of the score.
 * @param {ts.MemberName} name
 * @returns {boolean}
 */
function holdsNamesake(name) {
  const declarations = checker.getTypeAtLocation(name).getSymbol()?.declarations ?? [];
  return declarations.some(
    (it) => ownFiles.has(it.getSourceFile()) && isCallable(it) && ts.getNameOfDeclaration(it)?.getText() === name.text,
  );
}

/**
 * The repository's definitions of a symbol. The overloads in one scope are one, at the last signature.
 * @param {ts.Symbol} symbol
 * @returns {Definition[]}
 */
function definitionsOf(symbol) {
  /** @type {Map<ts.Node, Definition>} */
  const byScope = new Map();
  for (const declaration of symbol.declarations ?? []) {
    const file = declaration.getSourceFile();
    const name = ts.getNameOfDeclaration(declaration);
    if (name && ts.isMemberName(name) && ownFiles.has(file) && isCallable(valueOf(declaration))) {
      byScope.set(declaration.parent, [name.text, ...site(file, name.getStart()), isMethod(declaration)]);
    }
  }
  return [...byScope.values()];
}

/**
 * The expression that a variable or property is given, or else the node itself.
 * @param {ts.Node} node
 * @returns {ts.Node}
 */
function valueOf(node) {
  if (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isPropertyAssignment(node)) {
    return node.initializer ? valueOf(node.initializer) : node;
  }
  if (ts.isParenthesizedExpression(node) || ts.isAsExpression(node) || ts.isSatisfiesExpression(node)) {
    return valueOf(node.expression);
  }
  if (isAssignment(node)) return valueOf(node.right);
  if (isAssignment(node.parent) && node.parent.left === node) return valueOf(node.parent.right);
  return node;
}

/**
 * @param {ts.Node | undefined} node
 * @returns {node is ts.BinaryExpression}
 */
function isAssignment(node) {
  return !!node && ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
}

/**
 * @param {ts.Node} node
 * @returns {boolean}
 */
function isCallable(node) {
  return [
    ts.isFunctionDeclaration,
    ts.isFunctionExpression,
    ts.isArrowFunction,
    ts.isMethodDeclaration,
    ts.isMethodSignature,
    ts.isClassLike,
  ].some((is) => is(node));
}

/**
 * @param {ts.Declaration} declaration
 * @returns {boolean}
 */
function isMethod(declaration) {
  const target = isAssignment(declaration) ? declaration.left : declaration;
  if (ts.isPropertyAccessExpression(target)) return !/^(module\.)?exports$/.test(target.expression.getText());
  return ts.isClassElement(target) || ts.isTypeElement(target) || ts.isObjectLiteralElement(target);
}
