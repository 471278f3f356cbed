package mcpext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// These tests are for what goroutines can get wrong. The contract has the rest.

type fields = wire.Object

const big = "9007199254740993"

var (
	info      = &mcp.Implementation{Name: "test", Version: "1.0.0"}
	anyObject = NewPayload[fields](wire.Check{})
	ticked    = &Notification{Name: "notifications/com.example/test.ticked", Params: anyObject, Wrap: func(params any) any { return params }}
	work      = &Method{
		Name:       "com.example/test.work",
		Params:     anyObject,
		NameHeader: "name",
		Outcomes:   []Outcome{{Kind: completeKind, Result: NewPayload[fields](wire.Check{}, "resultType")}},
		Streams:    []*Notification{ticked},
	}
	extension = &Extension{
		ID:             "com.example/test",
		ServerSettings: anyObject,
		ClientSettings: anyObject,
		Methods:        []*Method{work},
		FromServer:     []*Notification{ticked},
		Filter:         &Fields{Payload: anyObject, Names: []string{"ticks"}},
	}
)

type mounted struct{ plugin *Plugin }

func (each mounted) Plugin() *Plugin { return each.plugin }

type fixture struct {
	*Session
	plugin *Plugin
	// reported has the errors that were kept from the client.
	reported chan error
}

// onEachConnection runs a test over HTTP and over a pipe, as a modern client and maybe as a legacy one.
func onEachConnection(t *testing.T, withLegacy bool, handler Handler, test func(*testing.T, fixture)) {
	versions := []string{modernVersion}
	if withLegacy {
		versions = append(versions, "2025-11-25")
	}
	for _, version := range versions {
		for _, kind := range []string{"http", "pipe"} {
			t.Run(version+" "+kind, func(t *testing.T) {
				made := fixture{reported: make(chan error, 100), plugin: &Plugin{
					Extension: extension,
					Settings:  &fields{"big": []byte(big)},
					Handlers:  map[string]Handler{work.Name: handler},
					Matches:   func(context.Context, any, any) bool { return true },
				}}
				server := NewServer(info, &Options{OnError: func(_ context.Context, _ string, err error) { made.reported <- err }}, mounted{made.plugin})
				var transport mcp.Transport
				if kind == "http" {
					listening := httptest.NewServer(server.Handler())
					defer listening.Close()
					transport = &mcp.StreamableClientTransport{Endpoint: listening.URL, HTTPClient: &http.Client{Transport: repeater{}}}
				} else {
					near, far := mcp.NewInMemoryTransports()
					go func() { _ = server.Run(t.Context(), far) }()
					transport = near
				}
				defer server.Close()
				var err error
				client := NewClient(info, nil, Declaration{Extension: extension, Settings: &fields{}})
				if made.Session, err = client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
					t.Fatal(err)
				}
				defer made.Session.Close()
				test(t, made)
			})
		}
	}
}

func number(value int) json.RawMessage { return fmt.Append(nil, value) }

func TestAMistakeStaysOnTheServer(t *testing.T) {
	mistakes := map[string]func() (any, error){
		"the password": func() (any, error) { panic("the password") },
		"upstream": func() (any, error) {
			return nil, fmt.Errorf("calling: %w", &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "upstream"})
		},
		"cannot be read":   func() (any, error) { return &fields{}, (*publicError)(nil) },
		"neither a result": func() (any, error) { return (*fields)(nil), nil },
	}
	fail := func(_ context.Context, params any) (any, error) {
		name, _ := params.(*fields).Text("name")
		return mistakes[name]()
	}
	onEachConnection(t, true, fail, func(t *testing.T, with fixture) {
		for name := range mistakes {
			_, err := CallMethod[*fields](t.Context(), with.Session, extension, work, &fields{"name": wire.Quote(name)})
			if failure := new(jsonrpc.Error); !errors.As(err, &failure) || failure.Message != "Internal error" || failure.Data != nil {
				t.Fatalf("%s: the client got %v", name, err)
			}
			if err := <-with.reported; !strings.Contains(err.Error(), name) {
				t.Errorf("%s: the server was told %v", name, err)
			}
		}
	})
}

func TestSettingsAreExact(t *testing.T) {
	onEachConnection(t, true, nil, func(t *testing.T, with fixture) {
		if settings, err := ServerSettings[fields](with.Session, extension); err != nil || string((*settings)["big"]) != big {
			t.Errorf("got %s, %v", settings, err)
		}
	})
}

// repeater sends each request as net/http sends one again after a connection was retired.
type repeater struct{}

func (repeater) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	if request.GetBody != nil {
		request = request.Clone(request.Context())
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return http.DefaultTransport.RoundTrip(request)
}

func TestAHeaderThatContradictsTheBodyHasTheStatus400(t *testing.T) {
	body := `{"jsonrpc": "2.0", "id": 1, "method": "com.example/test.work", "params": {"name": "a", "_meta": {
		"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}}}`
	request := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/", strings.NewReader(body))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {modernVersion}, "Mcp-Method": {work.Name}, "Mcp-Name": {"b"},
	}
	response := httptest.NewRecorder()
	NewServer(info, nil, mounted{&Plugin{Extension: extension, Settings: &fields{}}}).Handler().ServeHTTP(response, request)
	code := wire.ParseObject(response.Body.Bytes()).Object("error")["code"]
	if response.Code != http.StatusBadRequest || string(code) != "-32020" {
		t.Errorf("got %d, %s", response.Code, response.Body)
	}
}

func TestAServerThatHasGoneIsDisconnected(t *testing.T) {
	listening := httptest.NewServer(NewServer(info, nil, mounted{&Plugin{Extension: extension, Settings: &fields{}}}).Handler())
	session, err := NewClient(info, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: listening.URL}, nil)
	listening.Close()
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	_, err = CallMethod[*fields](t.Context(), session, extension, work, &fields{})
	if failure := new(ClientError); !errors.As(err, &failure) || failure.Reason != Disconnected {
		t.Errorf("got %v", err)
	}
}

func TestEndingAContextCancelsTheHandler(t *testing.T) {
	started, ended := make(chan struct{}), make(chan struct{})
	wait := func(ctx context.Context, _ any) (any, error) {
		started <- struct{}{}
		<-ctx.Done()
		ended <- struct{}{}
		return nil, ctx.Err()
	}
	onEachConnection(t, true, wait, func(t *testing.T, with fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-started; cancel() }()
		if _, err := CallMethod[*fields](ctx, with.Session, extension, work, &fields{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		<-ended
	})
}

func TestStreamsSideBySideKeepTheirOwnOrder(t *testing.T) {
	const callers, ticks = 8, 25
	count := func(ctx context.Context, params any) (any, error) {
		send := OpenStream(ctx)
		for tick := range ticks {
			each := params.(*fields).With("tick", number(tick))
			if err := send(ticked, &each); err != nil {
				return nil, err
			}
		}
		return params, nil
	}
	onEachConnection(t, false, count, func(t *testing.T, with fixture) {
		var group sync.WaitGroup
		for caller := range callers {
			group.Go(func() {
				stream := CallStream[*fields, *fields](t.Context(), with.Session, extension, work, &fields{"caller": number(caller)})
				next := 0
				for got, err := range stream.All() {
					if err != nil || string((*got)["caller"]) != fmt.Sprint(caller) || string((*got)["tick"]) != fmt.Sprint(next) {
						t.Errorf("caller %d, tick %d: got %v, %v", caller, next, got, err)
						return
					}
					next++
				}
				if _, err := stream.Result(); err != nil || next != ticks {
					t.Errorf("caller %d heard %d, and then %v", caller, next, err)
				}
			})
		}
		group.Wait()
	})
}

func TestEachSubscriptionHearsEveryPublisher(t *testing.T) {
	const listeners, publishers, ticks = 3, 4, 25
	onEachConnection(t, false, nil, func(t *testing.T, with fixture) {
		var group sync.WaitGroup
		for range listeners {
			subscription, err := Listen[fields, *fields](t.Context(), with.Session, extension, &fields{"ticks": []byte("true")})
			if err != nil {
				t.Fatal(err)
			}
			group.Go(func() {
				heard, total := map[string]int{}, 0
				for got, err := range subscription.All() {
					if err != nil {
						t.Error(err)
						return
					}
					from := string((*got)["from"])
					if tick := string((*got)["tick"]); tick != fmt.Sprint(heard[from]) {
						t.Errorf("from %s: got %s after %d others", from, tick, heard[from])
					}
					heard[from]++
					if total++; total == publishers*ticks {
						return
					}
				}
				t.Errorf("it ended after %d", total)
			})
		}
		for from := range publishers {
			group.Go(func() {
				for tick := range ticks {
					if err := with.plugin.Publish(ticked, &fields{"from": number(from), "tick": number(tick)}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
	})
}
