package engine

import (
	"should-compact/internal/disk"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
)

func (x *exchange) command() error {
	if x.event.Name == "compact-pin" {
		x.reply.AddText(protocol.Text, x.pinByCommand())
		return nil
	}
	status, err := x.Status(x.reportedModel())
	switch {
	case disk.Missing(err):
		x.reply.AddText(protocol.Text, "There is no conversation to judge yet.")
	case err != nil:
		x.reply.AddText(protocol.Text, "should-compact: "+err.Error())
	case x.event.Name == "compact-now":
		x.reply.AddText(protocol.Text, "Compacting now, at "+status.Line+".")
		tail, _ := x.tail() // it has just been read
		return x.update(func(state *store.State) {
			x.askPluginToCompact(status.Judgement, store.ByCommand, tail.Tail, state)
		})
	default:
		x.reply.AddText(protocol.Text, "this session\n"+status.Table())
	}
	return err
}

// pinByCommand pins what followed the command, and returns what to tell the user.
func (x *exchange) pinByCommand() string {
	fact, err := x.Facts().addPin(x.event.Text)
	if err != nil {
		return "Nothing was pinned: " + err.Error() + "."
	}
	return "Pinned for every later checkpoint: " + fact.Text
}
