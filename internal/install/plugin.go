package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"should-compact/internal/jsonc"
	"should-compact/internal/protocol"
)

// The numbers that the plugins need.
const (
	// These are how long, in milliseconds, a plugin waits for the binary where
	// that holds the host up, and where it does not.
	blockingTimeout, backgroundTimeout = 3000, 30_000
	// CompactionTimeout is how long it waits for a checkpoint, before it leaves the compaction to the host.
	CompactionTimeout = 10_000
	// RecentMessages is how many messages it sends, once it has sent them all.
	RecentMessages = 64
)

const binaryLead = "export const binary = "

// Files maps relative paths, with slashes, to content.
type Files map[string][]byte

// Embedded returns the files below a folder of an embedded tree.
func Embedded(tree fs.FS, root string) Files {
	files := Files{}
	_ = fs.WalkDir(tree, root, func(path string, _ fs.DirEntry, _ error) error { // an embedded tree cannot fail
		if content, err := fs.ReadFile(tree, path); err == nil {
			files[strings.TrimPrefix(path, root+"/")] = content
		}
		return nil
	})
	return files
}

// RunBinary writes the binary.js that tells the scripts in a folder what to run.
func (f Files) RunBinary(scriptDir, binary string) {
	const script = "// Written by should-compact: the binary to run, and the limits on doing so.\n" +
		binaryLead + "%s;\n" +
		"export const revision = %d;\n" +
		"export const blockingTimeout = %d;\n" +
		"export const backgroundTimeout = %d;\n" +
		"export const compactionTimeout = %d;\n" +
		"export const recentMessages = %d;\n"
	f[scriptDir+"binary.js"] = fmt.Appendf(nil, script,
		jsonc.Quote(binary), protocol.Revision,
		blockingTimeout, backgroundTimeout, CompactionTimeout, RecentMessages)
}

// Replace replaces a text throughout one file.
func (f Files) Replace(name, old, updated string) {
	f[name] = bytes.ReplaceAll(f[name], []byte(old), []byte(updated))
}

// GitIgnore keeps a plugin that names a path on this machine out of a repository.
// One that runs the bare name can be shared, and gets no such file.
func GitIgnore(binary string) []byte {
	if binary == Product {
		return nil
	}
	return []byte("*\n")
}

// observeFile, among a plugin's scripts, marks an installation that only observes.
const observeFile = "observe"

// SetUp adds what install decides to the scripts in a folder. A file that is nil must not exist.
func (f Files) SetUp(scriptDir, binary string, observe bool) {
	f.RunBinary(scriptDir, binary)
	f[scriptDir+".gitignore"] = GitIgnore(binary)
	f[scriptDir+observeFile] = nil
	if observe {
		const text = "While this file exists, should-compact only records what it would have done.\n"
		f[scriptDir+observeFile] = []byte(text)
	}
}

// Observes reports whether the scripts in a folder were installed only to observe.
func Observes(scriptDir string) bool {
	_, err := os.Stat(filepath.Join(scriptDir, observeFile))
	return err == nil
}

// BinaryIn returns the binary that the scripts in a folder run, or "".
func BinaryIn(scriptDir string) (binary string) {
	source, _ := os.ReadFile(filepath.Join(scriptDir, "binary.js")) // no file, no binary
	_, rest, _ := bytes.Cut(source, []byte(binaryLead))
	quoted, _, _ := bytes.Cut(rest, []byte(";\n"))
	_ = json.Unmarshal(quoted, &binary)
	return binary
}

// Stale counts the files that are missing from a folder or differ there.
func (f Files) Stale(dir string) (count int) {
	for name, want := range f {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(got, want) {
			count++
		}
	}
	return count
}
