package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"should-compact/internal/claude"
	"should-compact/internal/live"
	"should-compact/internal/process"
)

// Serve answers MCP requests on the process's streams until the client hangs up.
// ref, if not empty, fixes the session.
func Serve(ctx context.Context, p process.Process, ref live.Ref, version string) error {
	started := p.Now()
	server := mcp.NewServer(&mcp.Implementation{Name: "should-compact", Version: version}, nil)
	for _, tool := range All() {
		definition := &mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: json.RawMessage(tool.Schema()),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly, DestructiveHint: new(false), OpenWorldHint: new(false)},
		}
		server.AddTool(definition, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := call(p, ref, started, tool, request.Params.Arguments)
			if err != nil {
				text = err.Error()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
		})
	}
	err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(p.Stdin), Writer: unclosed{p.Stdout}})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// call finds the session anew each time, since the client may have moved on to another.
func call(p process.Process, ref live.Ref, started time.Time, tool Tool, input []byte) (string, error) {
	project, err := live.OpenProject(p, "", live.Options{})
	if err != nil {
		return "", err
	}
	switch named, first := SessionIn(input), claude.OwnSession(p); {
	case named != "":
		ref = live.Ref{ID: named}
	case ref != live.Ref{}:
	case first != "":
		_, unused := project.Session(live.Ref{ID: first})
		ref.ID = project.Store.CurrentSession(os.Getppid(), first, started, unused == nil)
	default:
		// The newest session could be another window's, so do not guess.
		sessions := claude.Transcripts(p, project.Dir)
		if len(sessions) != 1 {
			return "", fmt.Errorf("%s has %d sessions and the client did not say which this is; pass session", project.Dir, len(sessions))
		}
		ref.Transcript = sessions[0]
	}
	s, err := project.Session(ref)
	if err != nil {
		return "", err
	}
	s.AwaitOwnCall()
	return tool.Call(s, input)
}
