// The command times encoding/json on our types and on quicktype's. It takes the folder of the official examples.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/app/peer"
)

// ours makes a value of each definition. The benchmark writes the file that fills it.
var ours map[string]func() any

type sample struct {
	data       []byte
	ours, peer func() any
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSample(definition string, data []byte) sample {
	root := reflect.TypeFor[peer.Root]()
	field, _ := root.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, definition) })
	if field.Type.Kind() == reflect.Pointer {
		field.Type = field.Type.Elem()
	}
	return sample{data, ours[definition], func() any { return reflect.New(field.Type).Interface() }}
}

// compare gives the median microseconds for one pass over the samples.
func compare(work string, samples []sample, passes int) map[string]any {
	times := map[string][]float64{}
	for range 21 {
		for _, side := range []string{"ours", "peer"} {
			start := time.Now()
			for range passes {
				for _, each := range samples {
					create := each.peer
					if side == "ours" {
						create = each.ours
					}
					value := create()
					must(0, json.Unmarshal(each.data, value))
					must(json.Marshal(value))
				}
			}
			times[side] = append(times[side], float64(time.Since(start).Microseconds())/float64(passes))
		}
	}
	result := map[string]any{"work": work}
	for side, each := range times {
		slices.Sort(each)
		result[side] = each[len(each)/2]
	}
	return result
}

func main() {
	var examples []sample
	var tools []json.RawMessage
	for _, path := range must(filepath.Glob(filepath.Join(os.Args[1], "*", "*.json"))) {
		// A message on the wire is compact.
		data := must(json.Marshal(json.RawMessage(must(os.ReadFile(path)))))
		definition := filepath.Base(filepath.Dir(path))
		if each := newSample(definition, data); json.Unmarshal(data, each.peer()) == nil {
			examples = append(examples, each)
		}
		if definition == "Tool" {
			tools = append(tools, data)
		}
	}
	list := must(json.Marshal(map[string]any{
		"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "tools": slices.Repeat(tools, 1000)[:1000],
	}))
	must(0, json.NewEncoder(os.Stdout).Encode([]any{
		compare(fmt.Sprintf("%d examples", len(examples)), examples, 10),
		compare("1,000 tools", []sample{newSample("ListToolsResult", list)}, 2),
	}))
}
