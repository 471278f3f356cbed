// The command serves the notes extension's get, written by hand on the SDK, at the port that is given.
package main

import (
	"context"
	"log"
	"net"
	"net/http"
	"os"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const id = "com.example/notes"

type getParams struct {
	mcp.ParamsBase
	ID string `json:"id"`
}

type getResult struct {
	mcp.ResultBase
	ResultType string    `json:"resultType"`
	Note       *struct{} `json:"note"`
	TTLMs      int       `json:"ttlMs"`
	CacheScope string    `json:"cacheScope"`
}

func get(_ context.Context, session *mcp.ServerSession, params *getParams) (*getResult, error) {
	request := &mcp.ServerRequest[*getParams]{Session: session, Params: params}
	if declared := request.ClientCapabilities(); declared == nil || declared.Extensions[id] == nil {
		return nil, &jsonrpc.Error{Code: mcp.CodeMissingRequiredClientCapabilities, Message: "Declare " + id}
	}
	if length := utf8.RuneCountInString(params.ID); length < 1 || length > 64 {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Invalid id"}
	}
	return &getResult{ResultType: "complete", CacheScope: "private"}, nil
}

func main() {
	capabilities := &mcp.ServerCapabilities{}
	capabilities.AddExtension(id, map[string]any{"version": 1})
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, &mcp.ServerOptions{Capabilities: capabilities})
	if err := mcp.AddReceivingCustomMethod(server, id+".get", get); err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("Serving http://%s/mcp", listener.Addr())
	find := func(*http.Request) *mcp.Server { return server }
	log.Fatal(http.Serve(listener, mcp.NewStreamableHTTPHandler(find, &mcp.StreamableHTTPOptions{Stateless: true})))
}
