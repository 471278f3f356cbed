// Gives the issues of each value on stdin, and what a valid one is after a trip through its type.
// It speaks the protocol of an adapter for `verify`. The test writes the variable subjects.
package main

import (
	"encoding/json"
	"io"
	"os"

	"example.com/app/generated/mcpext/wire"
)

type subject struct {
	validate func(data []byte) []wire.Issue
	create   func() any
}

func judge(name string, value []byte) map[string]any {
	found, ok := subjects[name]
	if !ok {
		return map[string]any{"unknown": true}
	}
	if issues := found.validate(value); issues != nil {
		return map[string]any{"valid": false, "issues": issues}
	}
	typed := found.create()
	err := json.Unmarshal(value, typed)
	var encoded json.RawMessage
	if err == nil {
		encoded, err = json.Marshal(typed)
	}
	if err != nil {
		return map[string]any{"valid": true, "value": map[string]string{"raised": err.Error()}}
	}
	return map[string]any{"valid": true, "value": encoded}
}

func main() {
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var asked struct {
			Definition string
			Value      json.RawMessage
		}
		err := input.Decode(&asked)
		if err == io.EOF {
			return
		}
		if err == nil {
			err = output.Encode(judge(asked.Definition, asked.Value))
		}
		if err != nil {
			panic(err)
		}
	}
}
