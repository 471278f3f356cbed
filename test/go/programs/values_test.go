package programs

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/app/generated/values"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := json.Unmarshal([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func expectJSON(t *testing.T, value any, want string) {
	t.Helper()
	if got, err := json.Marshal(value); err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestValuesComeBackUnchanged(t *testing.T) {
	for _, text := range []string{
		`{"id":9223372036854775807,"ratio":0.1}`,
		`{"id":1,"ratio":1234567890123456800,"ref":1234567890123456789}`,
		`{"id":1,"keepDays":null}`,
		`{"id":0,"dryRun":false,"opaque":[1e23,18446744073709551617]}`,
		`{"id":1,"ID":2,"unknown":null}`,
	} {
		expectJSON(t, decode[values.Account](t, text), text)
	}
}

func TestAnIntegerMayBeWrittenAsAFloat(t *testing.T) {
	if account := decode[values.Account](t, `{"id":2.0}`); account.ID != 2 {
		t.Errorf("got %d", account.ID)
	}
}

func TestAnIntegerThatDoesNotFitIsAnError(t *testing.T) {
	for _, text := range []string{`{"id":9223372036854775808}`, `{"id":1,"ratio":9007199254740993}`} {
		if err := json.Unmarshal([]byte(text), new(values.Account)); err == nil {
			t.Errorf("%s was decoded", text)
		}
	}
}

func TestAnAbsentFieldReadsAsItsDefault(t *testing.T) {
	account := decode[values.Account](t, `{"id":1}`)
	if !account.GetDryRun() || account.DryRun != nil || *account.GetKeepDays() != 30 {
		t.Errorf("got %+v", account)
	}
	expectJSON(t, account, `{"id":1}`)
	if days := decode[values.Account](t, `{"id":1,"keepDays":null}`).GetKeepDays(); days != nil {
		t.Errorf("null reads as %d", *days)
	}
}

func TestAValueThatIsBuiltInCodeSendsItsTag(t *testing.T) {
	const text = `{"kind":"withdrawal","amount":5}`
	expectJSON(t, values.Movement{Withdrawal: &values.Withdrawal{Amount: 5}}, text)
	if movement := decode[values.Movement](t, text); movement.Withdrawal == nil || movement.Deposit != nil {
		t.Errorf("got %+v", movement)
	}
}

func TestValidate(t *testing.T) {
	for _, each := range []struct{ definition, text, want string }{
		{"Shard", "9007199254740993", ""},
		{"Shard", "9007199254740992", "9007199254740993"},
		{"Account", `{"id":1,"tier":"gold"}`, "tier: "},
		{"Account", `{"ID":1}`, "id"},
		{"Account", `{"id":1`, "JSON"},
		{"Acount", `{}`, "no definition"},
		{"Slow", `"` + strings.Repeat("a", 64) + `!"`, "pattern"},
		{"Nested", strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000), "deep"},
	} {
		issues := values.Validate(each.definition, []byte(each.text))
		if each.want == "" && issues == nil {
			continue
		}
		if each.want == "" || len(issues) != 1 || !strings.Contains(issues[0].Error(), each.want) {
			t.Errorf("%s, %.40s: got %v, want %q", each.definition, each.text, issues, each.want)
		}
	}
}
