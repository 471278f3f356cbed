// The command keeps notes in memory, on stdio or at the port that is given. In examples/notes/go, run:
//
//	mcp-extgen generate ../../../schemas/notes --language go --out generated
//	go mod tidy
//	go run ./server 3000
package main

import (
	"context"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/app/generated/mcpext"
	"example.com/app/generated/notes"
	"example.com/app/generated/notes/notesmcp"
)

// store holds the notes. One that is tagged "draft" cannot be read yet.
type store struct {
	extension *notesmcp.Server
	lock      sync.RWMutex
	saved     map[notes.NoteId]*notes.Note
}

func (s *store) Get(_ context.Context, params *notes.GetNoteParams) (notes.GetOutcome, error) {
	s.lock.RLock()
	defer s.lock.RUnlock()
	note := s.saved[params.ID]
	if note != nil && slices.Contains(note.Tags, "draft") {
		return &notes.PendingNoteResult{NoteID: params.ID}, nil
	}
	return &notes.GetNoteResult{Note: note}, nil
}

func (s *store) Save(_ context.Context, params *notes.SaveNoteParams) (*notes.SaveNoteResult, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	created := s.saved[params.Note.ID] == nil
	s.saved[params.Note.ID] = &params.Note
	err := s.extension.PublishChanged(&notes.NoteChangedNotificationParams{Note: params.Note})
	return &notes.SaveNoteResult{Created: created}, err
}

func (s *store) Matches(_ context.Context, filter *notes.NotesSubscription, notification notesmcp.Notification) bool {
	changed, ok := notification.(notesmcp.ChangedNotification)
	return ok && slices.Contains(filter.NoteIDs, changed.Params.Note.ID)
}

func main() {
	handlers := &store{saved: map[notes.NoteId]*notes.Note{}}
	handlers.extension = notesmcp.Extension(&notes.NotesSettings{Version: 1}, handlers)
	server := mcpext.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil, handlers.extension)

	if len(os.Args) < 2 {
		if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
			log.Fatal(err)
		}
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("Serving http://%s/mcp", listener.Addr())
	http.Handle("/mcp", server.Handler())
	log.Fatal(http.Serve(listener, nil))
}
