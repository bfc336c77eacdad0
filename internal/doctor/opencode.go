package doctor

import (
	"bytes"
	"context"
	"os/exec"
	"strings"

	"should-compact/internal/live"
	"should-compact/internal/opencode"
)

// openCode checks the plugin that applies here.
func (e *exam) openCode() {
	const again = "run `should-compact install --host opencode`"
	dir, binary, observe := opencode.Installed(e.Process, e.Dir)
	if dir == "" {
		e.fault("opencode", "should-compact is not installed in OpenCode", again)
		return
	}
	if opencode.Plugin(binary, observe).Stale(opencode.PluginDir(dir)) > 0 {
		e.fault("opencode plugin", "version skew: the plugin in "+opencode.PluginDir(dir)+" is not this binary's", again)
	} else {
		e.ok("opencode plugin", "current in %s", opencode.PluginDir(dir))
	}
	if _, err := live.OpenProject(e.Process, e.Dir, live.Options{OpenCode: true}); err != nil {
		e.fault("opencode settings", err.Error(), "correct that; until then the plugin does nothing")
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, binary, "relay")
	command.Stdin = strings.NewReader(`{"protocol":1,"host":"opencode","type":"start"}`)
	if output, err := command.Output(); err != nil || !bytes.Contains(output, []byte(`"actions"`)) {
		e.fault("opencode relay", binary+" does not answer the plugin", again)
	} else {
		e.ok("opencode relay", "%s answers the plugin", binary)
	}
	switch {
	case opencode.ReadSettings(e.Process, e.Dir).AutoOff:
		e.fault("opencode compaction", "compaction.auto is off, so we start none, and a full context ends the turn", "remove it from opencode.json")
	case observe:
		e.note("opencode compaction", "observing only: decisions are recorded, and OpenCode keeps its own timing")
	}
}
