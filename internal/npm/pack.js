// Makes the npm tarballs of a release. GoReleaser runs this after each build:
//
//   node pack.js VERSION GOOS GOARCH BINARY FOLDER
//
// That packs one binary into FOLDER. The package that picks among them goes with the first target.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** Go's names for what .goreleaser.yaml builds, and Node's. */
const systems = new Map([
  ["linux", "linux"],
  ["darwin", "darwin"],
  ["windows", "win32"],
]);
const processors = new Map([
  ["amd64", "x64"],
  ["arm64", "arm64"],
]);

const [version, goos = "", goarch = "", binary, folder] = process.argv.slice(2);
const os = systems.get(goos);
const cpu = processors.get(goarch);
if (!version || !os || !cpu || !binary || !folder) {
  console.error("usage: node pack.js VERSION GOOS GOARCH BINARY FOLDER, for a platform that is released");
  process.exit(1);
}
const destination = resolve(folder);

/** @param {string} path */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/**
 * @param {object} manifest
 * @param {string[]} files
 * @param {(staging: string) => void} [addMore]
 */
function pack(manifest, files, addMore) {
  const staging = mkdtempSync(join(tmpdir(), "should-compact-npm-"));
  try {
    writeFileSync(join(staging, "package.json"), JSON.stringify({ ...manifest, version, license: "MIT" }, null, 2));
    for (const file of [...files, beside("../../LICENSE")]) copyFileSync(file, join(staging, basename(file)));
    addMore?.(staging);
    mkdirSync(destination, { recursive: true });
    execFileSync("npm", ["pack", "--silent", "--pack-destination", destination], { cwd: staging, stdio: "inherit" });
  } finally {
    rmSync(staging, { recursive: true });
  }
}

/**
 * Adds pi's extension, which runs the binary of the platform's package.
 * @param {string} staging
 */
function addPiExtension(staging) {
  cpSync(beside("../host/pi/extension"), join(staging, "pi"), { recursive: true });
  for (const shared of ["claude/plugin/hooks/binary.js", "claude/plugin/hooks/exchange.js", "node.js"]) {
    copyFileSync(beside(`../host/${shared}`), join(staging, "pi", basename(shared)));
  }
  const script = join(staging, "pi", "binary.js");
  const located = 'import { findBinary } from "../locate.js";\nexport const binary = findBinary() ?? "should-compact";';
  writeFileSync(script, readFileSync(script, "utf8").replace(/^export const binary = .*/m, located));
}

const name = `should-compact-${os}-${cpu}`;
const description = `The should-compact binary for ${os} on ${cpu}`;
pack({ name, description, os: [os], cpu: [cpu], preferUnplugged: true }, [binary]);

const names = [...systems.values()].flatMap((os) =>
  [...processors.values()].map((cpu) => `should-compact-${os}-${cpu}`),
);
if (name === names[0]) {
  const picker = {
    name: "should-compact",
    description: "Compacts a coding agent's conversation at a seam in the work, with no summary to wait for",
    type: "module",
    bin: { "should-compact": "launcher.js" },
    keywords: ["pi-package"],
    pi: { extensions: ["./pi/index.js"] },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(names.map((name) => [name, version])),
  };
  pack(picker, [beside("launcher.js"), beside("locate.js"), beside("../../README.md")], addPiExtension);
}
