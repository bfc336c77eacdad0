package engine

import (
	"cmp"
	"slices"

	"should-compact/internal/protocol"
	"should-compact/internal/store"
)

// IsOutdated reports whether an event is from the plugin of another release. The first three named no revision.
// Neither need an event that is written by hand, which is answered if no plugin is installed.
func (p Project) IsOutdated(event protocol.Event) bool {
	isFromPlugin := event.Revision != 0 || event.Can != nil || p.HostSettings.InstalledIn != ""
	return isFromPlugin && event.Revision != protocol.Revision
}

// turnAway leaves the client to behave as stock, and tells the user why, once. Where there are hooks, they do that.
func (x *exchange) turnAway() error {
	if x.event.Type == protocol.OnCommand {
		x.reply.AddText(protocol.Text, "should-compact: "+x.howToRefresh())
	}
	if !slices.Contains([]protocol.EventType{protocol.OnStart, protocol.OnPrompt, protocol.OnTurnEnd}, x.event.Type) {
		return nil
	}
	err := x.update(func(state *store.State) { state.PluginStarts, state.PluginIsOutdated = false, true })
	tells := x.HostSettings.Hooks == nil && x.event.Type == protocol.OnTurnEnd
	if tells && x.store.IsNews(store.PluginOutdated(x.Host.Name())) {
		x.notifyFault("should-compact: %s", x.howToRefresh())
	}
	return err
}

func (p Project) howToRefresh() string {
	command := cmp.Or(p.HostSettings.RefreshCommand, "should-compact install --host "+p.Host.Name())
	return "the plugin and the program are from different releases, so " + p.Host.Title() + " compacts as usual. " +
		"Run `" + command + "`, with the scope that you chose before, and restart the client."
}
