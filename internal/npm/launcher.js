#!/usr/bin/env node
// Runs the binary from the package for this platform. `should-compact install` registers
// that binary's own path, so only hooks that use the bare name come through here.
import { spawn } from "node:child_process";
import { findBinary, platformPackage } from "./locate.js";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`should-compact: ${message}`);
  process.exit(1);
}

const binary =
  findBinary() ?? fail(`the binary is in the package ${platformPackage}, which is not installed beside this one`);

// The MCP server finds its session by the client that started it, which is our parent and not its own.
const env = { ...process.env, SHOULD_COMPACT_PARENT_PID: String(process.ppid) };
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit", env });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(error.message));
child.on("exit", (code) => process.exit(code ?? 1));
