package host

import (
	_ "embed" // for the scripts

	"should-compact/internal/install"
)

var (
	//go:embed claude/plugin/hooks/exchange.js
	exchangeScript []byte
	//go:embed node.js
	nodeScript []byte
)

// AddSharedScripts puts the scripts that plugins share in place of the two that stand for them in a plugin's source.
func AddSharedScripts(files install.Files, scriptDir string) {
	files[scriptDir+"exchange.js"], files[scriptDir+"node.js"] = exchangeScript, nodeScript
}
