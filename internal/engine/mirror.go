package engine

import (
	"errors"

	"should-compact/internal/compaction"
	"should-compact/internal/host"
	"should-compact/internal/protocol"
	"should-compact/internal/store"
	"should-compact/session"
)

// This file keeps the copy of a session in a host that is a [host.Mirror].

// receive takes in the messages that came with the event, and returns the call whose result it brings.
func (x *exchange) receive() (finished session.Call, err error) {
	mirror, ok := x.Host.(host.Mirror)
	if !ok || len(x.event.Messages) == 0 || x.event.Messages.Kind() == 'n' {
		return finished, nil
	}
	sent := host.Delivery{Messages: x.event.Messages}
	if x.event.Type == protocol.OnResult {
		sent.Result = x.event.Input
	}
	var got host.Received
	err = x.files.Locked(func() (err error) {
		got, err = mirror.Receive(x.Transcript, sent, x.ReadOptions())
		return err
	})
	if err != nil {
		return finished, err
	}
	x.sent = [][]byte{x.event.Earlier, x.event.Messages}
	x.received, x.partial = &host.Tail{Tail: got.Tail}, got.Partial
	err = x.update(func(state *store.State) {
		state.Dir, state.Parent = x.HostSettings.Dir, x.parent
		state.Size = got.Tail.Size()
		x.reportedModel().saveTo(state)
	})
	if err == nil && got.Undone {
		err = errors.Join(x.raisePlain(compaction.Rewound), x.files.SaveRestoration("", ""))
	}
	if last := len(got.Compactions) - 1; err == nil && last >= 0 {
		err = x.compactionAppeared(got.Compactions[last])
	}
	return got.Finished, err
}
