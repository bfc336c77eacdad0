package cli

import (
	"github.com/urfave/cli/v2"

	"should-compact/internal/jsonc"
	"should-compact/internal/process"
	"should-compact/internal/protocol"
	"should-compact/internal/relay"
)

func relayCommand(p process.Process) *cli.Command {
	return &cli.Command{
		Name:  "relay",
		Usage: "answer an event from a host's plugin",
		Description: "Reads one event on stdin and prints the actions to carry out; see `should-compact schema " +
			"relay`.\n\n" + examples("should-compact relay < event.json"),
		Action: func(*cli.Context) error {
			var event protocol.Event
			if err := jsonc.ReadMessage(p.Stdin, "event", protocol.MaxEvent, &event); err != nil {
				return err
			}
			reply, err := relay.Handle(p, event)
			if err != nil && len(reply.Actions) == 0 {
				return err
			} else if err != nil {
				complain(p, err)
			}
			return printJSON(p, reply)
		},
	}
}
