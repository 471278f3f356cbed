package programs

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/app/generated/core"
	"example.com/app/generated/mcpext"
	"example.com/app/generated/tasks"
	"example.com/app/generated/tasks/kit"
	"example.com/app/generated/tasks/tasksmcp"
)

var info = &mcp.Implementation{Name: "test", Version: "1.0.0"}

// connectToTasks connects to the TypeScript server of examples/tasks.
func connectToTasks(t *testing.T) *mcpext.Session {
	t.Helper()
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}}}}
	transport := &mcp.StreamableClientTransport{Endpoint: os.Getenv("TASKS_URL")}
	session, err := mcpext.NewClient(info, options, tasksmcp.Declare(nil)).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func callTool(ctx context.Context, t *testing.T, params string, options *kit.Options) (*core.CallToolResult, error) {
	t.Helper()
	given := decode[struct {
		Name      string
		Arguments map[string]json.RawMessage
	}](t, params)
	return kit.CallTool(ctx, connectToTasks(t), &core.CallToolRequestParams{Name: given.Name, Arguments: given.Arguments}, options)
}

func expectText(t *testing.T, result *core.CallToolResult, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	expectJSON(t, result.Content, `[{"type":"text","text":"`+want+`"}]`)
}

func expectReason(t *testing.T, err error, want string) {
	t.Helper()
	if failure := new(kit.Error); !errors.As(err, &failure) || failure.Reason != want {
		t.Errorf("got %v, want the reason %q", err, want)
	}
}

func TestAToolMayAnswerAtOnce(t *testing.T) {
	result, err := callTool(t.Context(), t, `{"name":"greet","arguments":{"name":"Ada"}}`, nil)
	expectText(t, result, err, "Hello, Ada!")
}

func TestAFinishedTaskCanBeReadAgain(t *testing.T) {
	var id string
	options := &kit.Options{OnStatus: func(task *tasks.Task) { id = task.TaskID }}
	result, err := callTool(t.Context(), t, `{"name":"slow_compute","arguments":{"seconds":1}}`, options)
	expectText(t, result, err, "Finished work.")
	result, err = kit.Wait(t.Context(), connectToTasks(t), id, nil)
	expectText(t, result, err, "Finished work.")
}

func TestATaskMayAsk(t *testing.T) {
	const params = `{"name":"confirm_delete","arguments":{"filename":"a"}}`
	answer := decode[core.InputResponse](t, `{"action":"accept","content":{"confirm":true}}`)
	result, err := callTool(t.Context(), t, params, &kit.Options{
		OnInput: func(context.Context, *core.InputRequest) (*core.InputResponse, error) { return answer, nil },
	})
	expectText(t, result, err, "Deleted a.")

	_, err = callTool(t.Context(), t, params, nil)
	expectReason(t, err, "unanswered")
}

func TestAFailedTaskGivesItsError(t *testing.T) {
	_, err := callTool(t.Context(), t, `{"name":"protocol_error_job"}`, nil)
	expectReason(t, err, "failed")
	if cause := new(jsonrpc.Error); !errors.As(err, &cause) || cause.Message != "The job broke down." {
		t.Errorf("got %v", err)
	}
}

func TestEndingTheContextCancelsTheTask(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var id string
	_, err := callTool(ctx, t, `{"name":"slow_compute","arguments":{"seconds":600}}`, &kit.Options{
		OnStatus: func(task *tasks.Task) { id = task.TaskID; cancel() },
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	after, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	_, err = kit.Wait(after, connectToTasks(t), id, nil)
	expectReason(t, err, "cancelled")
}

func TestAnUnknownTaskHasExpired(t *testing.T) {
	_, err := kit.Wait(t.Context(), connectToTasks(t), "unknown", nil)
	expectReason(t, err, "expired")
}
