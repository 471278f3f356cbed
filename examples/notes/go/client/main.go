// The command saves and reads two notes on a notes server in any language:
//
//	go run ./client http://127.0.0.1:3000/mcp
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/app/generated/mcpext"
	"example.com/app/generated/notes"
	"example.com/app/generated/notes/notesmcp"
)

func run(ctx context.Context, url string) error {
	session, err := mcpext.NewClient(&mcp.Implementation{Name: "notes-demo", Version: "1.0.0"}, nil, notesmcp.Declare(nil)).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: url}, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	client := notesmcp.NewClient(session)

	subscription, err := client.Listen(ctx, &notes.NotesSubscription{NoteIDs: []notes.NoteId{"novel"}})
	if err != nil {
		return err
	}
	for _, note := range []notes.Note{
		{ID: "groceries", Text: "Oats, lemons, tea"},
		{ID: "novel", Text: "Chapter one", Tags: []string{"draft"}},
	} {
		if _, err := client.Save(ctx, &notes.SaveNoteParams{Note: note}); err != nil {
			return err
		}
		outcome, err := client.Get(ctx, &notes.GetNoteParams{ID: note.ID})
		if err != nil {
			return err
		}
		switch result := outcome.(type) {
		case *notes.GetNoteResult:
			if result.Note != nil {
				fmt.Printf("%s: %s\n", note.ID, result.Note.Text)
			}
		case *notes.PendingNoteResult:
			fmt.Printf("%s: ask again later\n", result.NoteID)
		}
	}
	for notification, err := range subscription.All() {
		if changed, ok := notification.(notesmcp.ChangedNotification); ok {
			fmt.Printf("%s has changed\n", changed.Params.Note.ID)
		}
		return err
	}
	return nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("Give the server's URL.")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
