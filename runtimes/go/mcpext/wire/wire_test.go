package wire

import (
	"encoding/json"
	"reflect"
	"sync"
	"testing"
)

func TestASchemaServesManyGoroutines(t *testing.T) {
	schema := NewSchema(`{"$defs": {"Names": {"type": "array", "items": {"type": "string", "pattern": "^\\p{Lu}"}}}}`)
	var group sync.WaitGroup
	for range 32 {
		group.Go(func() {
			issues := schema.Validate("Names", []byte(`["Émile", "ada"]`))
			if len(issues) != 1 || !reflect.DeepEqual(issues[0].Path, []any{1}) {
				t.Errorf("got %v", issues)
			}
		})
	}
	group.Wait()
}

// The scanner is our own, so it is held to the standard library's. `go test -fuzz .` looks for more cases.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+2,true,null,"\u00e9\ud83d\ude00\n"]}`, ` [ ] `, `{"a":1,}`, `[1 2]`, `01`, `1.`, `-`, `tru`,
		`"\x"`, "\"\n\"", `"\u12"`, `{"a"}`, `{} {}`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		in := scanner{data: []byte(text)}
		_, issue := in.readRaw()
		if issue == nil {
			issue = in.expectEnd()
		}
		// It may refuse more, such as bytes that are not UTF-8.
		if isValid := json.Valid(in.data); !isValid && issue == nil {
			t.Errorf("it accepts %q", text)
		} else if isValid && issue != nil && len(text) < 100 && text == string([]rune(text)) {
			t.Errorf("it refuses %q: %v", text, issue)
		}
	})
}
