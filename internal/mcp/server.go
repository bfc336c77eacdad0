package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"should-compact/internal/engine"
	"should-compact/internal/process"
)

// Serve answers MCP requests on the process's streams until the client hangs up.
// ref, if not empty, fixes the session.
func Serve(ctx context.Context, p process.Process, ref engine.Ref, version string) error {
	started := p.Now()
	server := sdk.NewServer(&sdk.Implementation{Name: "should-compact", Version: version}, nil)
	for _, tool := range Tools() {
		definition := &sdk.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: json.RawMessage(tool.Schema()),
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.ReadOnly, DestructiveHint: new(false),
				OpenWorldHint: new(false)},
		}
		server.AddTool(definition, func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			text, err := call(p, ref, started, tool, request.Params)
			if err != nil {
				text = err.Error()
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil}, nil
		})
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(p.Stdin), Writer: unclosed{p.Stdout}})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// call finds the session anew each time, since the client may have moved on to another.
func call(p process.Process, ref engine.Ref, started time.Time, tool Tool,
	params *sdk.CallToolParamsRaw) (string, error) {
	project, err := engine.OpenProject(p, "", engine.Options{})
	if err != nil {
		return "", err
	}
	id, _ := params.Meta["claudecode/toolUseId"].(string)
	if named := SessionIn([]byte(params.Arguments)); named != "" {
		ref, id = engine.Ref{ID: named}, ""
	}
	s, err := project.Caller(ref, started, id)
	if err != nil {
		return "", err
	}
	return tool.Call(s, []byte(params.Arguments))
}
