// What the JavaScript example uses of the host, for its type check.
declare module "toolpen:plugin/workspace@1.3.0" {
  export function readText(path: string): { text: string };
}
