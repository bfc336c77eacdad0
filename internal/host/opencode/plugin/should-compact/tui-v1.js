// The terminal half for OpenCode 1, which has no channel to the server half and so calls the binary itself.
import { refreshDelay } from "./binary.js";
import { commands, first, noAnswer } from "./exchange.js";
import { line, refresh } from "./line.js";
import { run, safely } from "./relay.js";

/** @import { TerminalV1 } from "../../client.d.ts" */

const title = "should-compact";

/** @param {TerminalV1} api */
async function tui(api) {
  const cwd = api.state.path.directory;
  api.slots.register({ slots: { session_prompt_right: (_, input) => line(() => input.session_id, cwd) } });
  // The server half hears the same event, and has to note the last reply first.
  api.event.on("session.idle", ({ properties }) => setTimeout(refresh, refreshDelay, properties.sessionID, cwd));

  /**
   * @param {string} name
   * @param {string} [text]
   * @returns {Promise<unknown>}
   */
  async function command(name, text) {
    const session = api.route.current.params?.sessionID;
    if (!session) return api.ui.toast({ title, message: "Open a session first." });
    if (name === "compact-pin" && text === undefined) {
      // A command takes no arguments here.
      const onConfirm = safely((/** @type {string} */ typed) => command(name, typed));
      return api.ui.dialog.replace(() => api.ui.DialogPrompt({ title: "The fact to pin", onConfirm }));
    }
    const actions = await run({ type: "command", name, text, session, cwd });
    const message = first(actions, "text")?.text ?? noAnswer;
    if (!first(actions, "compact")) {
      api.ui.dialog.replace(() => api.ui.DialogAlert({ title, message }));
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
