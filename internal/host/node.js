// The parts of an adapter that OpenCode and pi share, as both run plugins with Node's modules.
import { execFile } from "node:child_process";

/**
 * Gives the binary an event, and returns what it prints.
 * @param {string} binary
 * @param {string} event
 * @param {number} timeout
 * @returns {Promise<string>}
 */
export function runRelay(binary, event, timeout) {
  return new Promise((resolve, reject) => {
    const options = { timeout, killSignal: /** @type {const} */ ("SIGKILL"), maxBuffer: Infinity };
    const child = execFile(binary, ["relay"], options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin?.on("error", reject).end(event);
  });
}

/**
 * Sets a timer that does not keep the client from exiting.
 * @param {number} ms
 * @param {() => unknown} run
 */
export function after(ms, run) {
  const timer = setTimeout(run, ms).unref();
  return { cancel: () => clearTimeout(timer) };
}
