// Every step goes to the server at once, with all that it has yet to answer. So none waits in a tab that closes.

import { state, update } from "store";

// How often the page asks whether another tab or program has changed the result.
const POLL_MS = 1000;
const GONE = "myotag review does not answer. Keep this page open if the connection may come back.";

// A reload keeps the tab's name, and so its history. It is stored only in between, so a duplicate gets its own.
const KEY = `tab of ${location.pathname}`;
const tab = JSON.parse(sessionStorage.getItem(KEY)) ?? { name: String(Math.random()), sent: 0 };
sessionStorage.removeItem(KEY);
addEventListener("pagehide", () => sessionStorage.setItem(KEY, JSON.stringify(tab)));

// `problem` and `notice` are about the last steps. `refused` says that one of them was not done.
update({ waiting: 0, offline: false, problem: null, notice: null, refused: null });
const unanswered = new Map();
addEventListener("beforeunload", (event) => unanswered.size && event.preventDefault());

export async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), keepalive: true };
  const response = await fetch(path, options).catch(() => null);
  const answer = await response?.json().catch(() => undefined);
  update({ offline: !response || (response.ok && answer === undefined) });
  if (state.offline) throw new Error(GONE);
  if (!response.ok) throw new Error(answer?.error ?? `The server could not do that (${response.status}).`);
  return answer;
}

export const complain = (error) => state.offline || update({ problem: error.message });

async function busy(work) {
  update({ waiting: state.waiting + 1 });
  try {
    return await work();
  } finally {
    update({ waiting: state.waiting - 1 });
  }
}

async function refresh() {
  const [turn, { slices, keys }] = [tab.sent, state.content];
  // The server leaves out the views that the page has. One that a drag has drawn on has no key.
  const content = await ask(`content?tab=${tab.name}${keys.map((key) => (key ? `&known=${key}` : "")).join("")}`);
  content.slices = content.slices.map((entry, index) => entry ?? slices[index]);
  if (content.images_hash !== state.content.images_hash) location.reload();
  else if (turn === tab.sent && content.revision >= state.content.revision) update({ content });
}

function answer(outcome) {
  const { step, done } = unanswered.get(outcome.number) ?? {};
  if (!unanswered.delete(outcome.number)) return;
  if (outcome.error) update({ problem: outcome.error, refused: { ...step.action, can_keep: outcome.can_keep } });
  if (outcome.notice) update({ notice: outcome.notice });
  done(outcome);
}

async function deliver() {
  const steps = [...unanswered.values()].map(({ step }) => step);
  try {
    (await ask(`steps?tab=${tab.name}`, steps)).outcomes.forEach(answer);
  } catch ({ message }) {
    // Without a connection they stay, and go again with the next poll.
    if (!state.offline) steps.forEach(({ number }) => answer({ number, error: message }));
  }
  if (!unanswered.size) await refresh().catch(complain);
}

// Resolves to the step's outcome as soon as it is on disk, before strain is measured again.
export function send(action, shown = state.content.revision) {
  update({ problem: null, notice: null, refused: null });
  return new Promise((done) => {
    unanswered.set(++tab.sent, { step: { number: tab.sent, shown, action }, done });
    busy(deliver);
  });
}

export const edit = (kind, details, shown) => send({ kind, slice: state.slice, ...details }, shown);

export const unansweredCount = () => unanswered.size;

async function poll() {
  if (state.waiting) return;
  if (unanswered.size) return busy(deliver);
  const turn = tab.sent;
  if ((await ask("revision")) <= state.content.revision || turn !== tab.sent) return;
  await busy(refresh);
  update({ notice: "This result was changed in another tab or program. The page now shows that." });
}

export function keepCurrent() {
  if (tab.sent) busy(refresh).catch(complain);
  setInterval(() => document.hidden || poll().catch(complain), POLL_MS);
  document.addEventListener("visibilitychange", () => poll().catch(complain));
}
