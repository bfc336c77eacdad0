package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"should-compact/internal/host"
	"should-compact/internal/store"
	"should-compact/session"
)

// An EventType says what happened in a host.
type EventType string

// The events that a plugin sends.
const (
	OnStart      EventType = "start"
	OnPrompt     EventType = "prompt"     // the user has typed one, and the host has yet to store it
	OnStep       EventType = "step"       // a model call is about to be made
	OnResult     EventType = "result"     // a tool call has ended
	OnTurnEnd    EventType = "turn_end"   // the agent has stopped
	OnTimer      EventType = "timer"      // a [Response.Timer] has run out
	OnAnswer     EventType = "answer"     // a model has answered a [Response.Question]
	OnDeclined   EventType = "declined"   // the plugin dropped a [Response.Compact] or a [Conversation]
	OnRewound    EventType = "rewound"    // the user has rewound to a checkpoint, which takes it away
	OnCompacting EventType = "compacting" // a compaction is starting
	OnCompacted  EventType = "compacted"  // it is over
	OnCommand    EventType = "command"    // the user ran one of ours
	OnTool       EventType = "tool"       // the agent is calling one of ours
	OnStatus     EventType = "status"     // the terminal wants a line to draw
	OnDeleted    EventType = "deleted"
)

// An Ability is something that not every plugin can do. The first release's can do none.
type Ability string

// The abilities.
const (
	CanReplace  Ability = "replace"   // put a [Conversation] in place of the host's
	CanStart    Ability = "start"     // start a compaction in the middle of a turn
	CanHandBack Ability = "hand_back" // keep the last step, as messages after a checkpoint
	CanRunHooks Ability = "run_hooks" // run the host's hooks for a compaction that gets no summary
)

func (e Event) can(ability Ability) bool { return slices.Contains(e.Can, ability) }

// An Event is something that a plugin reports. Package relay describes each field.
type Event struct {
	Type                                              EventType
	Turn, Name, Text                                  string
	Model                                             ModelReport
	Windows                                           map[string]int
	Can                                               []Ability
	Last, LastCall                                    string
	Thinking                                          int
	Delivery                                          host.Delivery
	Cold, Interactive, Subagent, Occupied, Unfinished bool
	Restricted                                        bool
}

// A Response is what the plugin should do. A zero field asks for nothing.
type Response struct {
	// Listen, unless nil, lists the optional events that are wanted from now on.
	Listen []EventType
	// From is the size of context under which a result is not wanted, whatever Listen says.
	From int
	// Status is a line to keep on show, Notices are shown once, and Text answers a command.
	Status  string
	Notices []string
	Text    string
	Timer   *time.Duration
	Compact *CompactRequest
	// Model is the one to run the turn on.
	Model    string
	Question *Question
	// Results maps calls to the text that the model gets in place of their results.
	Results map[string]string
	// DropThinking is how many of a request's first thinking blocks go with that.
	DropThinking int
	// Conversation answers a compaction, and Skip calls one off.
	Conversation *Conversation
	Skip         bool
	// Instructions go to whoever writes a summary, and Restoration into a request after one.
	Instructions, Restoration string
}

// An exchange is one event being answered.
type exchange struct {
	*Session
	event    Event
	response Response
	// partial is set when the copy lacks some of the messages that came with the event.
	partial bool
}

// Handle answers a plugin's event. The response is safe to carry out even with an error.
func (s *Session) Handle(event Event) (Response, error) {
	_, mirrored := s.Host.(host.Mirror)
	if event.Type == OnDeleted && mirrored {
		return Response{}, s.files.Remove()
	}
	if !s.Settings.Enabled && event.Type != OnCommand {
		return Response{}, nil
	}
	x := exchange{Session: s, event: event}
	finished, err := x.receive()
	if err == nil && !event.Subagent { // a subagent is left alone, but its edits are part of the work
		err = x.dispatch(mirrored, finished)
	}
	return x.response, err
}

// dispatch answers the event. In a mirrored host the plugin also does what hooks do in another.
func (x *exchange) dispatch(mirrored bool, finished session.Call) error {
	switch x.event.Type {
	case OnStart, OnStatus:
		x.refresh()
	case OnPrompt:
		if mirrored {
			return errors.Join(x.compactBeforePrompt(), x.route())
		}
		// Where an administrator's guard keeps the plugin from compactions, it does not hear of prompts either.
		x.store.NotePluginPresent()
		defer x.listen()
		return x.compactBeforePrompt()
	case OnStep:
		if mirrored {
			return x.rewriteRequest()
		}
		return x.route()
	case OnResult:
		if mirrored {
			return errors.Join(x.archiveResult(finished), x.compactIfDue(nil))
		}
		defer x.listen()
		return x.compactIfDue(nil)
	case OnTurnEnd:
		return x.turnEnded(mirrored)
	case OnTimer:
		return x.timerFired()
	case OnAnswer:
		return x.answered()
	case OnDeclined:
		return x.declined()
	case OnRewound:
		return x.restoreAfterRewind()
	case OnCompacting:
		return x.compacting()
	case OnCompacted:
		if !mirrored {
			return x.announceLanding()
		}
		x.refresh()
	case OnCommand:
		return x.command()
	case OnTool, OnDeleted:
		// The caller runs a tool, now that the copy is up to date; only a mirrored session is ours to delete.
	}
	return nil
}

// notify tells the user something, unless they want quiet.
func (x *exchange) notify(format string, args ...any) {
	if !x.Settings.Quiet {
		x.notifyFault(format, args...)
	}
}

func (x *exchange) notifyFault(format string, args ...any) {
	x.response.Notices = append(x.response.Notices, fmt.Sprintf(format, args...))
}

// reported is what the event says of the model, which counts only with its window.
func (x *exchange) reported() ModelReport {
	if x.event.Model.Window == 0 {
		return ModelReport{}
	}
	return x.event.Model
}

// note keeps what the event says of the host.
func (x *exchange) note(state *store.State) {
	x.reported().noteIn(state)
	state.Starts = x.event.can(CanStart)
}

// largestSafeBudget is under the lowest threshold that a host has been seen to settle on, after reporting a higher one.
const largestSafeBudget = 300_000

// listen says which optional events the settings need, as those hold the host up.
func (x *exchange) listen() {
	x.response.Listen = []EventType{}
	if x.Settings.Routes() {
		x.response.Listen = append(x.response.Listen, OnStep)
	}
	if x.replaces() {
		x.response.Listen = append(x.response.Listen, OnCompacting)
	}
	if !x.event.can(CanStart) {
		return
	}
	state, _ := x.state() // without it the next event corrects the size
	x.note(&state)
	j := x.judge(session.Tail{}, &state)
	x.response.Listen = append(x.response.Listen, OnPrompt)
	// Until the model has answered, the host does not name it, and may report too high a threshold.
	budget, answered := j.Moment.Limits.Budget, state.Peak > 0
	if !answered && (x.Settings.Budget.ByModel != nil || budget > largestSafeBudget) {
		budget = x.Client.LeastStart
	}
	if j.starts && budget > 0 {
		x.response.Listen = append(x.response.Listen, OnResult)
		x.response.From = max(budget, x.Client.LeastStart)
	}
}

// refresh also gives the status line.
func (x *exchange) refresh() {
	x.listen()
	// In a terminal the host's own status line may already show the same.
	if x.event.Interactive && x.Client.ShowsOurStatus || x.Settings.Quiet && x.event.Type != OnStatus {
		return
	}
	if status, err := x.Status(x.reported()); err == nil { // a new session has nothing to show yet
		x.response.Status = status.StatusLine(false)
	}
}

func (x *exchange) command() error {
	status, err := x.Status(x.reported())
	switch {
	case err != nil:
		x.response.Text = "There is no conversation to judge yet."
	case x.event.Name == "compact-now":
		x.response.Text = "Compacting now, at " + status.Line + "."
		tail, _ := x.tail() // it has just been read
		return x.update(func(state *store.State) { x.request(status.Judgement, store.ByCommand, tail.Tail, state) })
	default:
		x.response.Text = "this session\n" + status.Table()
	}
	return err
}
