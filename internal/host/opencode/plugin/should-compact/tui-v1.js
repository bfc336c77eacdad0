// The terminal half for OpenCode 1, which has no channel to the server half and so calls the binary itself.
import { commands, first, noAnswer } from "./exchange.js";
import { line, refresh } from "./line.js";
import { run, safely } from "./relay.js";

/** @import { TerminalV1 } from "../../client.d.ts" */

const title = "should-compact";
const refreshDelay = 500;

/** @param {TerminalV1} api */
async function tui(api) {
  const cwd = api.state.path.directory;
  api.slots.register({ slots: { session_prompt_right: (_, input) => line(() => input.session_id, cwd) } });
  // The server half hears the same event, and has to note the last reply first.
  api.event.on("session.idle", ({ properties }) => setTimeout(refresh, refreshDelay, properties.sessionID, cwd));

  /** A new session only exists from its first prompt on, unless we make it. */
  async function openSession() {
    const sessionID = (await api.client.session.create({})).data?.id;
    if (sessionID) api.route.navigate("session", { sessionID });
    return sessionID;
  }

  /**
   * A command takes no arguments here.
   * @param {string} name
   * @param {string} question
   */
  function askForText(name, question) {
    const onConfirm = safely((/** @type {string} */ typed) => command(name, typed));
    api.ui.dialog.replace(() => api.ui.DialogPrompt({ title: question, onConfirm }));
  }

  /**
   * @param {string} name
   * @param {string} [text]
   * @returns {Promise<unknown>}
   */
  async function command(name, text) {
    const session = api.route.current.params?.sessionID ?? (name === "compact-continue" ? await openSession() : "");
    if (!session) return api.ui.toast({ title, message: "Open a session first." });
    if (name === "compact-pin" && text === undefined) return askForText(name, "The fact to pin");
    const actions = await run({ type: "command", name, text, session, cwd });
    const message = first(actions, "text")?.text ?? noAnswer;
    const brought = first(actions, "restore");
    if (brought) {
      const parts = [{ type: "text", text: brought.text, synthetic: true }];
      api.ui.dialog.clear();
      await api.client.session.prompt({ sessionID: session, noReply: true, parts });
      return api.ui.toast({ title, message });
    }
    if (!first(actions, "compact")) {
      const offersChoices = name === "compact-continue" && message.includes("\n");
      const choose = () => askForText(name, "Its number, or the start of its id");
      const onConfirm = () => offersChoices && setTimeout(choose); // the alert closes after this
      api.ui.dialog.replace(() => api.ui.DialogAlert({ title, message, onConfirm }));
      return api.ui.dialog.setSize("large");
    }
    api.ui.toast({ title, message });
    const { providerID, modelID } = api.state.session.messages(session).findLast((m) => m.modelID) ?? {};
    await api.client.session.summarize({ sessionID: session, providerID, modelID });
  }

  const entries = commands.map(([name, title]) => ({
    name,
    title,
    namespace: "palette",
    slashName: name,
    run: safely(() => command(name)),
  }));
  api.keymap.registerLayer({ commands: entries });
}

// OpenCode 2 may take over the entry in tui.json, and has tui.js for itself.
export default { id: "should-compact-v1", tui, setup() {} };
