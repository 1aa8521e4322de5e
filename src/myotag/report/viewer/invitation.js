// How to start a review of the folder that this page lies in. The path is never stored or printed.

import { el } from "dom";

function folder() {
  if (location.protocol !== "file:" || location.host) return null;
  const path = new URL(".", location.href).pathname.slice(0, -1);
  try {
    return decodeURIComponent(path);
  } catch {
    return null;
  }
}

// As one word of a shell's command, or null where the shells of Windows would each need another form.
function quoted(path) {
  if (/^\/[A-Za-z]:/.test(path)) return /[$`%!]/.test(path) ? null : `"${path.slice(1)}"`;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

export function invitation(purpose, onPaper = false) {
  const word = !onPaper && folder() && quoted(folder());
  const command = el("code", { class: "command" }, `myotag review ${word || "DIR"}`);
  return el("p", { class: "invitation" }, `${purpose}, run `, command, !word && ", where DIR is the folder of this page.");
}
