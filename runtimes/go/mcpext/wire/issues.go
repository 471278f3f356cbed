package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// Turns the errors of the JSON Schema library into issues, at the paths that TypeScript gives.

const (
	maxIssues       = 100
	maxNestedUnions = 100
	maxSummary      = 300
	constantsShown  = 20
)

type found struct {
	Issue
	// reach is how far into the value the check came: two for each level, and one for a missing key.
	reach int
	// isUnknownKey is whether the only issue is that a closed schema does not name the key.
	isUnknownKey bool
}

// listIssues keeps one issue for each path, with the shortest paths first.
func listIssues(all []found, allowsUnknownKeys bool) (issues []Issue) {
	seen := map[string]bool{}
	for _, each := range all {
		key := fmt.Sprintf("%#v", each.Path)
		if !seen[key] && len(issues) < maxIssues && !(allowsUnknownKeys && each.isUnknownKey) {
			seen[key] = true
			issues = append(issues, each.Issue)
		}
	}
	slices.SortStableFunc(issues, func(a, b Issue) int { return len(a.Path) - len(b.Path) })
	return issues
}

// search is one search for the issues of a value.
type search struct {
	validator *validator
	root      any
	// Without these, the members of a recursive union would repeat each other's work.
	outcomes map[string][]found
}

func newSearch(with *validator, root any) *search {
	return &search{validator: with, root: root}
}

// find gives what the schema at a location finds in the part of the value at a path.
func (search *search) find(location string, path []any, levels int) []found {
	var key string
	if levels < maxNestedUnions {
		key = fmt.Sprintf("%s %#v", location, path)
		if known, ok := search.outcomes[key]; ok {
			return known
		}
	}
	value := search.root
	for _, step := range path {
		value = stepInto(value, step)
	}
	err := search.validator.compile(location).Validate(value)
	if err == nil {
		return nil
	}
	var failure *jsonschema.ValidationError
	errors.As(err, &failure)
	all := search.explainAll(listLeaves(failure, false, nil), value, path, levels)
	if search.outcomes == nil {
		search.outcomes = map[string][]found{}
	}
	search.outcomes[key] = all
	return all
}

func stepInto(value, step any) any {
	if index, ok := step.(int); ok {
		return value.([]any)[index]
	}
	return value.(map[string]any)[step.(string)]
}

type leaf struct {
	*jsonschema.ValidationError
	// isUnevaluated is whether an "unevaluated" keyword led to it.
	isUnevaluated bool
}

// listLeaves leaves out the errors that only gather others.
func listLeaves(failure *jsonschema.ValidationError, isUnevaluated bool, leaves []leaf) []leaf {
	isUnevaluated = isUnevaluated || strings.Contains(failure.SchemaURL, "/unevaluated")
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			// The library goes on to overwrite this kind's own location. The generator puts an "allOf" around it.
			if _, isName := cause.ErrorKind.(*kind.PropertyNames); isName {
				cause.InstanceLocation = failure.InstanceLocation
			}
			leaves = listLeaves(cause, isUnevaluated, leaves)
		}
		return leaves
	}
	return append(leaves, leaf{failure, isUnevaluated})
}

func (search *search) explainAll(failures []leaf, value any, start []any, levels int) (all []found) {
	// The library walks an object's keys in any order, and the first issue must not change from run to run.
	slices.SortStableFunc(failures, func(a, b leaf) int {
		return cmp.Or(compareBools(a.isUnevaluated, b.isUnevaluated), compareLocations(a.InstanceLocation, b.InstanceLocation))
	})
	hasMistake := false
	for _, failure := range failures {
		// A schema that fails evaluates nothing, so all the fields that it names would be blamed too.
		if (failure.isUnevaluated && !failures[0].isUnevaluated) || (hasMistake && len(all) >= maxIssues) {
			break
		}
		path := slices.Clone(start)
		inner := value
		for _, token := range failure.InstanceLocation {
			var step any = token
			if _, isList := inner.([]any); isList {
				step, _ = strconv.Atoi(token)
			}
			path, inner = append(path, step), stepInto(inner, step)
		}
		explained := search.explain(failure.ValidationError, path, levels)
		all = append(all, explained...)
		hasMistake = hasMistake || slices.ContainsFunc(explained, func(each found) bool { return !each.isUnknownKey })
	}
	return all
}

func compareBools(a, b bool) int {
	return strings.Compare(strconv.FormatBool(a), strconv.FormatBool(b))
}

// compareLocations puts shorter tokens first, so that the index 2 comes before 10.
func compareLocations(a, b []string) int {
	return slices.CompareFunc(a, b, func(one, other string) int {
		return cmp.Or(len(one)-len(other), strings.Compare(one, other))
	})
}

func (search *search) explain(failure *jsonschema.ValidationError, path []any, levels int) (all []found) {
	atKeys := func(message string, reach int, keys ...string) []found {
		for _, key := range keys[:min(len(keys), maxIssues)] {
			all = append(all, found{Issue: Issue{append(slices.Clone(path), key), message}, reach: 2*len(path) + reach, isUnknownKey: reach == 2})
		}
		return all
	}
	switch failed := failure.ErrorKind.(type) {
	case *kind.Required:
		return atKeys("is required", 1, failed.Missing...)
	case *kind.DependentRequired:
		return atKeys(fmt.Sprintf("is required beside %q", failed.Prop), 1, failed.Missing...)
	case *kind.PropertyNames:
		return atKeys("has a name that "+describe(listLeaves(failure.Causes[0], false, nil)[0].ErrorKind), 1, failed.Property)
	case *kind.AdditionalProperties:
		return atKeys("is not allowed", 2, slices.Sorted(slices.Values(failed.Properties))...)
	case *kind.FalseSchema:
		if members := search.listMembers(failure.SchemaURL); members != nil {
			return search.explainUnion(members, path, levels)
		}
	}
	isUnknownKey := strings.HasSuffix(failure.SchemaURL, "/unevaluatedProperties") && describe(failure.ErrorKind) == "is not allowed"
	return []found{{Issue{path, describe(failure.ErrorKind)}, 2 * len(path), isUnknownKey}}
}

// listMembers gives the locations of a union's members, if this is the "else" that the generator puts beside them.
func (search *search) listMembers(location string) (members []string) {
	parent, isElse := strings.CutSuffix(location, "/else")
	if !isElse {
		return nil
	}
	var node any = search.validator.document
	_, pointer, _ := strings.Cut(parent, "#/")
	for token := range strings.SplitSeq(pointer, "/") {
		token, _ = url.PathUnescape(token)
		if list, isList := node.([]any); isList {
			index, _ := strconv.Atoi(token)
			node = list[index]
		} else {
			node = stepInto(node, strings.NewReplacer("~1", "/", "~0", "~").Replace(token))
		}
	}
	if stepInto(node, "$comment") != "union" {
		return nil
	}
	for keyword, list := range stepInto(node, "if").(map[string]any) {
		for index := range list.([]any) {
			members = append(members, fmt.Sprintf("%s/if/%s/%d", parent, keyword, index))
		}
	}
	return members
}

// explainUnion blames the member that the value was most likely meant for, or else names them all.
func (search *search) explainUnion(members []string, path []any, levels int) []found {
	at := func(message string, reach int) []found { return []found{{Issue: Issue{path, message}, reach: reach}} }
	if levels <= 0 {
		return at("must match an alternative", 2*len(path))
	}
	var failed [][]found
	for _, member := range members {
		if outcome := search.find(member, path, levels-1); outcome != nil {
			failed = append(failed, outcome)
		}
	}
	if passed := len(members) - len(failed); passed > 0 {
		return at(fmt.Sprintf("must match one alternative, not %d", passed), 2*len(path))
	}
	findReach := func(outcome []found) int {
		return slices.MinFunc(outcome, func(a, b found) int { return a.reach - b.reach }).reach
	}
	compareDistances := func(a, b []found) int { return cmp.Or(findReach(b)-findReach(a), len(a)-len(b)) }
	closest := slices.MinFunc(failed, compareDistances)
	var complaints []string
	for _, outcome := range failed {
		complaint := (&Issue{outcome[0].Path[len(path):], outcome[0].Message}).Error()
		if compareDistances(outcome, closest) == 0 && !slices.Contains(complaints, complaint) {
			complaints = append(complaints, complaint)
		}
	}
	if len(complaints) == 1 {
		return closest
	}
	return at(fmt.Sprintf("%.*s", maxSummary, "must match an alternative: "+strings.Join(complaints, ", or ")), findReach(closest))
}

// describe words an error. It never quotes the value, which may be large or secret.
func describe(failure jsonschema.ErrorKind) string {
	switch failed := failure.(type) {
	case *kind.Type:
		return "must be of the type " + strings.Join(failed.Want, " or ")
	case *kind.Const:
		return "must be " + printConstants(failed.Want)
	case *kind.Enum:
		return "must be one of " + printConstants(failed.Want...)
	case *kind.Minimum:
		return "must be at least " + printNumber(failed.Want)
	case *kind.Maximum:
		return "must be at most " + printNumber(failed.Want)
	case *kind.ExclusiveMinimum:
		return "must be greater than " + printNumber(failed.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + printNumber(failed.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + printNumber(failed.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have a length of at least %d", failed.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have a length of at most %d", failed.Want)
	case *kind.Pattern:
		return "must match the pattern " + failed.Want
	case *kind.MinItems:
		return fmt.Sprintf("must have a length of at least %d", failed.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have a length of at most %d", failed.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("must have unique items, but %d and %d are equal", failed.Duplicates[0], failed.Duplicates[1])
	case *kind.Contains, *kind.MinContains:
		return `has too few of the items that "contains" describes`
	case *kind.MaxContains:
		return `has too many of the items that "contains" describes`
	case *kind.MinProperties:
		return fmt.Sprintf("must have at least %d fields", failed.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("must have at most %d fields", failed.Want)
	case *kind.Not:
		return `must not match what "not" describes`
	}
	return "is not allowed"
}

func printNumber(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

func printConstants(constants ...any) string {
	texts := make([]string, 0, constantsShown+1)
	for _, constant := range constants[:min(len(constants), constantsShown)] {
		text, _ := json.Marshal(constant)
		texts = append(texts, string(text))
	}
	if len(constants) > constantsShown {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}
