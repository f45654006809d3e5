// A toolpen plugin. `npx jco guest-types wit --world-name mine` writes the types of its imports.
import { readText } from "toolpen:plugin/workspace@1.3.0";

const tool = {
  name: "json_value",
  description: "Get one value from a JSON file, by a pointer such as /scripts/build.",
  inputSchema: JSON.stringify({
    type: "object",
    properties: { file_path: { type: "string" }, pointer: { type: "string" } },
    required: ["file_path"],
  }),
  effect: "reads",
  longRunning: false,
};

/** @param {{ file_path?: unknown, pointer?: unknown }} given */
function valueAt({ file_path, pointer = "" }) {
  if (typeof file_path !== "string" || typeof pointer !== "string" || !/^(\/|$)/.test(pointer)) {
    throw new Error("give a file_path, and a pointer that starts with /");
  }
  let value = JSON.parse(readText(file_path).text);
  for (const step of pointer.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    if (!Object.hasOwn(value ?? {}, key)) throw new Error(`${file_path} has nothing at ${pointer}`);
    value = value[key];
  }
  return value;
}

// A thrown string becomes the call's error. The host's errors come in `payload`.
export const provider = {
  describe: () => ({ tools: [tool], documents: [], prompts: [] }),

  /** @param {string} _name @param {string} json */
  callTool(_name, json) {
    try {
      return { content: [{ tag: "text", val: JSON.stringify(valueAt(JSON.parse(json)), null, 2) }] };
    } catch (/** @type {any} */ error) {
      throw error.payload?.val ?? error.message;
    }
  },

  /** @param {string} uri */
  readDocument(uri) {
    throw `there is no resource ${uri}`;
  },

  /** @param {string} name */
  getPrompt(name) {
    throw `there is no prompt ${name}`;
  },
};
