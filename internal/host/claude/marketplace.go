package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"should-compact/internal/config"
	"should-compact/internal/install"
	"should-compact/internal/jsonc"
)

// This file knows the plugin when the client has installed it from a marketplace. The client
// then ignores the copy that install writes, but runs the hooks of both.

// marketplaceSource is where .claude-plugin/marketplace.json says that the plugin is.
const marketplaceSource = "internal/host/claude/plugin"

// marketplacePlugin returns the ID of our plugin and the file that enables it, if one does.
func (s Settings) marketplacePlugin() (id, path string) {
	for _, l := range s.layers {
		for _, id := range l.Keys("enabledPlugins") {
			name, marketplace, _ := strings.Cut(id, "@")
			if name == install.Product && marketplace != "skills-dir" && s.text("enabledPlugins", id) == "true" {
				return id, l.path
			}
		}
	}
	return "", ""
}

// DefersToSettings implements [host.Hooks]. The plugin's own hook yields to one in the settings that works.
func (s Settings) DefersToSettings(event string) bool {
	// Only a plugin's hook is given this folder, which is named after the plugin.
	fromPlugin := strings.HasPrefix(filepath.Base(s.process.Getenv("CLAUDE_PLUGIN_DATA")), install.Product+"-")
	if !fromPlugin || s.hooksOff() != "" {
		return false
	}
	return slices.ContainsFunc(s.layers, func(l layer) bool {
		works := func(entry []string) bool { return install.Exists(commandOf(l.Document, entry)[0]) }
		return slices.ContainsFunc(ourEntries(l.Document, l.receipt, event), works)
	})
}

// marketplaceDir returns the folder that the client runs a plugin from, or "" if it has not fetched it.
func (s Settings) marketplaceDir(id string) string {
	_, marketplace, _ := strings.Cut(id, "@")
	if known, err := jsonc.Read(s.pluginsFile("known_marketplaces.json")); err == nil &&
		known.Text(marketplace, "source", "source") == "directory" {
		return filepath.Join(known.Text(marketplace, "installLocation"), marketplaceSource)
	}
	installed, err := jsonc.Read(s.pluginsFile("installed_plugins.json"))
	if err != nil {
		return ""
	}
	return installed.Text("plugins", id, "0", "installPath")
}

// marketplaceRegistration describes the plugin's own hooks.
func (s Settings) marketplaceRegistration(id, enabledIn string) Registration {
	r := Registration{scope: install.Project, Path: id, Command: []string{install.Product, "hook"}}
	if enabledIn == settingsPath(s.process, install.User, "") {
		r.scope = install.User
	}
	if installed, err := jsonc.Read(s.pluginsFile("installed_plugins.json")); err == nil {
		r.Since, _ = time.Parse(time.RFC3339, installed.Text("plugins", id, "0", "installedAt")) // or else unknown
	}
	return r
}

func (s Settings) pluginsFile(name string) string {
	return filepath.Join(config.AgentDir(s.process), "plugins", name)
}

// marketplace checks the plugin that the client has installed.
func (c *check) marketplace(id string) {
	dir, files := c.host.marketplaceDir(id), install.Embedded(embedded, "plugin")
	switch stale := files.Stale(dir); {
	case dir == "" || stale == len(files):
		c.Fault("plugin", id+" is enabled, but its files are not there", "run `claude plugin install "+id+"`")
	case stale > 0:
		// The two are updated apart, so this is usual. Whether they work together is checked with the PATH.
		c.Note("plugin", "%s and this binary are of different versions, so one is out of date; update the binary, "+
			"or run `claude plugin update %s`", id, id)
	default:
		c.OK("plugin", "%s is current", id)
	}
}
