package mcpext

import (
	"fmt"
	"sync"
)

// budget counts something that a server keeps, so that a request is refused before memory runs out.
// A verified caller may hold only a share. Callers without a token cannot be told apart, so they have none.
type budget struct {
	// what ends the sentence "The caller has its limit of".
	what         string
	total, share int

	lock   sync.Mutex
	used   int
	usedBy map[string]int
}

func newBudget(what string, total, share int) *budget {
	return &budget{what: what, total: total, share: share, usedBy: map[string]int{}}
}

// take fails with data.reason "limit" if there is no room. The caller is "" if it has no token.
func (budget *budget) take(caller string, amount int) error {
	budget.lock.Lock()
	defer budget.lock.Unlock()
	if caller != "" && budget.usedBy[caller]+amount > budget.share {
		return newReasonedError("limit", fmt.Sprintf("The caller has its limit of %d %s", budget.share, budget.what))
	}
	if budget.used+amount > budget.total {
		return newReasonedError("limit", fmt.Sprintf("The server has its limit of %d %s", budget.total, budget.what))
	}
	budget.used += amount
	budget.usedBy[caller] += amount
	return nil
}

func (budget *budget) giveBack(caller string, amount int) {
	budget.lock.Lock()
	defer budget.lock.Unlock()
	budget.used -= amount
	if budget.usedBy[caller] -= amount; budget.usedBy[caller] <= 0 {
		delete(budget.usedBy, caller)
	}
}

// weighJSON is about how many bytes a text takes while it is served. Its length alone would
// mislead, since each of its values is decoded several times. The text need not be valid.
func weighJSON(text []byte) int {
	const copies, bytesPerValue = 4, 128
	weight := copies * len(text)
	inString := false
	for at := 0; at < len(text); at++ {
		switch character := text[at]; {
		case character == '"':
			inString = !inString
		case inString && character == '\\':
			at++
		case !inString && (character == ',' || character == '{' || character == '['):
			weight += bytesPerValue
		}
	}
	return weight
}
