package engine

import (
	"slices"
	"strings"

	"should-compact/internal/compaction"
	"should-compact/internal/disk"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/seam"
)

func (x *exchange) command() error {
	switch x.event.Name {
	case "compact-pin":
		x.reply.AddText(protocol.Text, x.pinByCommand())
		return nil
	case "compact-continue":
		x.reply.AddText(protocol.Text, x.continueByCommand())
		return nil
	}
	status, err := x.FullStatus(x.reportedModel())
	switch {
	case disk.Missing(err):
		x.reply.AddText(protocol.Text, "There is no conversation to judge yet.")
	case err != nil:
		x.reply.AddText(protocol.Text, "should-compact: "+err.Error())
	case x.event.Name == "compact-now":
		x.reply.AddText(protocol.Text, "Compacting now, at "+status.Line+".")
		tail, _ := x.tail() // it has just been read
		return x.startIfChosen(compaction.Commanded, tail.Tail, func(*store.State) choice {
			now := seam.StartDecision{Compact: true}
			return choice{StartDecision: now, judgement: status.Judgement, origin: compaction.ByCommand}
		})
	default:
		x.reply.AddText(protocol.Text, "this session\n"+status.Table())
	}
	return err
}

// pinByCommand pins what followed the command, removes a pin, or lists them. It returns what to tell the user.
func (x *exchange) pinByCommand() string {
	words := strings.Fields(x.event.Text)
	removal := slices.Index(words, "--remove")
	switch {
	case len(words) == 0:
		return x.ListPins()
	case removal == 0 || removal == len(words)-1:
		text := strings.Join(slices.Delete(words, removal, removal+1), " ")
		fact, err := x.Retract(strings.Trim(text, `"'`))
		if err != nil {
			return "Nothing was removed: " + err.Error() + "."
		}
		return "Removed from later checkpoints: " + fact.Text
	}
	fact, err := x.addPin(x.event.Text)
	if err != nil {
		return "Nothing was pinned: " + err.Error() + "."
	}
	return "Pinned for every later checkpoint: " + fact.Text
}
