// The contract's server and client are one program, so that it is linked once.
package main

import (
	"log"
	"os"
)

func main() {
	run := map[string]func() error{"client": relay, "http": serveHTTP, "stdio": serveStdio}[os.Args[1]]
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func pointTo[T any](value T) *T { return &value }
