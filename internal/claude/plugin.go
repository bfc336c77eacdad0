package claude

import (
	"embed"
	"path/filepath"

	"should-compact/internal/jsonc"
	"should-compact/internal/plugin"
	"should-compact/internal/process"
)

//go:embed all:plugin
var embedded embed.FS

// Plugin returns the files of the plugin for a binary.
func Plugin(binary string) plugin.Files {
	files := plugin.Render(embedded, "plugin", "hooks/", binary, `"@BINARY@"`, jsonc.Quote(binary), "@COMMAND@", shellWord(binary))
	// It names a path on this machine, so it has no place in a project's repository.
	files[".gitignore"] = []byte("*\n")
	return files
}

// PluginDir returns where a scope's plugin goes. The client loads one from a
// skills folder with no change to its settings.
func (s Scope) PluginDir(p process.Process, project string) string {
	return filepath.Join(filepath.Dir(s.Path(p, project)), "skills", productName)
}
