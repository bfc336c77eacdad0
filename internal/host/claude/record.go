package claude

import (
	"bytes"
	"slices"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/plain"
	"should-compact/internal/tokens"
)

// imageTokens is about what an image costs at the largest size sent.
const imageTokens = 1600

// A record is the part of one transcript line that matters to us.
type record struct {
	line                       int
	offset                     int64
	kind, subtype              string
	uuid, parent, promptID     string
	time, branch, version      string
	dir, copyOf, logicalParent string
	// root is set for a record whose parent is null, and not just left out.
	root bool
	// These say where a message in the user's role came from.
	origin, source, rowSource, sourceCall string
	permissionMode, denial                string
	// scheduled marks a schedule's prompt, and fromHook a hook's words.
	scheduled, fromHook             bool
	hasMessage                      bool
	sidechain, meta                 bool
	summary, apiError, plan, cutOff bool

	messageID, model string
	usage            usage
	blocks           []block

	details    details
	attachment attachment
	// content is a system record's text.
	content string
	// These describe a compaction.
	trigger               string
	preTokens, postTokens int
}

type usage struct {
	input, cached, output int
	// forAnHour is the part of the input that was written to the one-hour cache.
	forAnHour int
}

// A block is one piece of a message.
type block struct {
	kind, text string
	id, name   string
	input      string
	failed     bool
	// media is the estimated tokens of the images and documents inside.
	media int
}

// details is what the client notes about a tool result beside its text.
type details struct {
	background, task string
	async            bool
	answers, notes   []string
	// job identifies a monitor, a workflow or a schedule, and resumed an agent that a message has woken.
	job, resumed string
	// teammate is the name of one that was started.
	teammate string
	tools    []string
}

// irrelevant reports whether the start of a line shows it to be no part of the
// conversation. Such lines can be most of a file, and are not parsed.
func irrelevant(head []byte) bool {
	head = head[:min(len(head), 512)]
	if len(head) == 0 || head[0] != '{' {
		return false
	}
	top, nested, _ := bytes.Cut(head[1:], []byte("{"))
	if bytes.HasSuffix(top, []byte(`"attachment":`)) {
		return bytes.HasPrefix(nested, []byte(`"type":"prompt_snapshot"`))
	}
	_, rest, _ := bytes.Cut(top, []byte(`"type":"`))
	kind, _, whole := bytes.Cut(rest, []byte(`"`))
	return whole && !relevant(string(kind))
}

func relevant(kind string) bool {
	return kind == "user" || kind == "assistant" || kind == "system" || kind == "attachment"
}

// record parses one line. It reports false for a line that is not a JSON object.
func (c *cursor) record(line []byte, r *record) bool {
	c.reset(bytes.TrimPrefix(line, []byte(plain.BOM)))
	if c.peek() != '{' {
		return false
	}
	c.members(func(name []byte) { c.recordMember(name, r) })
	return c.finished()
}

// isNative reports whether a record could only be from this client.
func (r *record) isNative() bool {
	return relevant(r.kind) && (r.hasMessage || r.subtype != "" || r.attachment.kind != "")
}

// isBookkeeping reports whether a line is one of those that the client writes before any message.
func isBookkeeping(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"type":"`)) &&
		slices.ContainsFunc([]string{"sessionId", "leafUuid", "messageId"},
			func(key string) bool { return bytes.Contains(line, []byte(`"`+key+`":`)) })
}

// isSpoken reports whether a record is a message in the user's role that is not a tool's result.
func (r *record) isSpoken() bool {
	return r.kind == "user" && !slices.ContainsFunc(r.blocks, func(b block) bool { return b.kind == "tool_result" })
}

func (r *record) isBoundary() bool { return r.subtype == "compact_boundary" }

func (c *cursor) recordMember(name []byte, r *record) {
	switch string(name) {
	case "type":
		r.kind = c.text()
	case "subtype":
		r.subtype = c.text()
	case "uuid":
		r.uuid = c.text()
	case "parentUuid":
		r.root = c.peek() == 'n'
		r.parent = c.text()
	case "logicalParentUuid":
		r.logicalParent = c.text()
	case "copyOf":
		r.copyOf = c.text()
	case "cwd":
		r.dir = c.text()
	case "promptSource":
		r.source = c.text()
	case "rowSource":
		r.rowSource = c.text()
	case "turnOrigin":
		r.scheduled = c.text() == "scheduled" || r.scheduled
	case "wakeupSource":
		r.scheduled = true
	case "hookText":
		r.fromHook = c.flag()
	case "sourceToolUseID":
		r.sourceCall = c.text()
	case "permissionMode":
		r.permissionMode = c.text()
	case "promptId":
		r.promptID = c.text()
	case "timestamp":
		r.time = c.text()
	case "gitBranch":
		r.branch = c.text()
	case "version":
		r.version = c.text()
	case "content":
		r.content = c.text()
	case "origin":
		r.origin = c.field("kind")
	case "isSidechain":
		r.sidechain = c.flag()
	case "isMeta":
		r.meta = c.flag()
	case "isCompactSummary":
		r.summary = c.flag()
	case "isApiErrorMessage":
		r.apiError = c.flag()
	case "planContent":
		r.plan = c.peek() == '"'
	case "toolDenialKind":
		r.denial = c.text()
	case "rendered":
		rendered := c.raw()
		r.attachment.rendered = tokens.Estimate(len(rendered))
		if c.contents {
			r.attachment.renderedJSON = bytes.Clone(rendered)
		}
	case "message":
		r.hasMessage = true
		c.message(r)
	case "toolUseResult":
		c.details(&r.details)
	case "attachment":
		c.attachment(&r.attachment)
	case "compactMetadata":
		c.members(func(name []byte) {
			switch string(name) {
			case "trigger":
				r.trigger = c.text()
			case "preTokens":
				r.preTokens = c.count()
			case "postTokens":
				r.postTokens = c.count()
			}
		})
	}
}

func (c *cursor) message(r *record) {
	c.members(func(name []byte) {
		switch string(name) {
		case "id":
			r.messageID = c.text()
		case "model":
			r.model = c.text()
		case "content":
			r.blocks = c.blocks()
		case "stop_reason":
			r.cutOff = c.text() == "max_tokens"
		case "usage":
			r.usage, _ = c.usage()
		}
	})
}

// usage reads the counts of a model call. When a call consulted an advisor its
// totals add up several requests, and the last of kind "message" is the context.
func (c *cursor) usage() (total usage, kind string) {
	var last usage
	c.members(func(name []byte) {
		switch string(name) {
		case "input_tokens", "cache_creation_input_tokens":
			total.input += c.count()
		case "cache_read_input_tokens":
			total.cached = c.count()
			total.input += total.cached
		case "cache_creation":
			c.members(func(name []byte) {
				if string(name) == "ephemeral_1h_input_tokens" {
					total.forAnHour = c.count()
				}
			})
		case "output_tokens":
			total.output = c.count()
		case "type":
			kind = c.text()
		case "iterations":
			c.elements(func() {
				if iteration, kind := c.usage(); kind == "message" {
					last = iteration
				}
			})
		}
	})
	if last.input > 0 {
		last.forAnHour = total.forAnHour
		return last, kind
	}
	return total, kind
}

// blocks reads content that is either a string or an array of blocks.
func (c *cursor) blocks() []block {
	if c.peek() == '"' {
		return []block{{kind: "text", text: c.text()}}
	}
	var blocks []block
	c.elements(func() { blocks = append(blocks, c.block()) })
	return blocks
}

func (c *cursor) block() (b block) {
	encoded, narrates := 0, false
	var thinking []byte
	c.members(func(name []byte) {
		switch string(name) {
		case "type":
			b.kind = c.text()
		case "text":
			b.text = c.text()
		case "thinking":
			thinking = c.raw()
		case "signature":
			// Newer models send their thinking without its text.
			narrates = string(thinking) != `""` && host.IsNarration(c.text())
		case "id", "tool_use_id":
			b.id = c.text()
		case "name":
			b.name = c.text()
		case "input":
			b.input = string(c.raw())
		case "is_error":
			b.failed = c.flag()
		case "source":
			encoded = len(c.raw())
		case "content":
			b.text, b.media = flatten(c.blocks())
		}
	})
	switch b.kind {
	case "thinking":
		if narrates {
			b.text = decodeAs[string](thinking)
		}
		if b.text != "" {
			b.kind = "text"
		}
	case "image":
		b.media = imageTokens
	case "document":
		b.media = documentTokens(encoded)
	}
	return b
}

// documentTokens guesses at a PDF's cost from its encoded size: a page takes
// some 2,000 tokens and 100 KB.
func documentTokens(encoded int) int { return max(encoded/50, imageTokens) }

func flatten(blocks []block) (text string, media int) {
	var texts []string
	for _, b := range blocks {
		media += b.media
		if b.kind == "text" {
			texts = append(texts, b.text)
		}
	}
	return strings.Join(texts, "\n"), media
}

func (c *cursor) details(d *details) {
	c.members(func(name []byte) {
		switch string(name) {
		case "backgroundTaskId":
			d.background, d.async = c.text(), true
		case "agentId":
			d.background = c.text()
		case "taskId", "id":
			d.job = c.text()
		case "resumedAgentId":
			d.resumed = c.text()
		case "name":
			d.teammate = c.text()
		case "matches":
			c.elements(func() { d.tools = append(d.tools, c.text()) })
		case "isAsync":
			d.async = c.flag()
		case "task":
			d.task = c.field("id")
		case "answers":
			c.members(func([]byte) { d.answers = append(d.answers, c.text()) })
		case "annotations":
			c.members(func([]byte) { d.notes = append(d.notes, c.field("notes")) })
		}
	})
}
