// Package plugin turns a plugin that is embedded in the binary into the files
// to install, and tells whether installed ones are current.
package plugin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"should-compact/internal/jsonc"
)

// The numbers that the plugins need.
const (
	// patience is how long, in milliseconds, one waits for the binary where that
	// holds the host up, and errand where it does not.
	patience, errand = 3000, 30_000
	// recent is how many messages one sends, once it has sent them all.
	recent = 64
	// settling is the milliseconds that a terminal leaves its server to go first.
	settling = 500
)

const binaryLead = "export const binary = "

// Files maps relative paths, with slashes, to content.
type Files map[string][]byte

// Render returns the files below a folder of an embedded tree, with the
// placeholders of replace filled in, and binary.js in scriptDir pointing at binary.
func Render(tree fs.FS, root, scriptDir, binary string, replace ...string) Files {
	files, replacer := Files{}, strings.NewReplacer(replace...)
	_ = fs.WalkDir(tree, root, func(path string, _ fs.DirEntry, _ error) error { // an embedded tree cannot fail
		if content, err := fs.ReadFile(tree, path); err == nil {
			files[strings.TrimPrefix(path, root+"/")] = []byte(replacer.Replace(string(content)))
		}
		return nil
	})
	files[scriptDir+"binary.js"] = fmt.Appendf(nil, "// Written by `should-compact install`.\n%s%s;\nexport const patience = %d, errand = %d, recent = %d, settling = %d;\n",
		binaryLead, jsonc.Quote(binary), patience, errand, recent, settling)
	return files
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
