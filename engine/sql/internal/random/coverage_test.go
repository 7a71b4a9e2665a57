package random_test

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql/internal/expr"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/scalar"
)

// coverage holds what Transom or the generator has, and no compared query has used.
type coverage struct {
	grammar *grammar
	// unseen holds names, and unspelt the patterns of text that some query must have.
	unseen  map[string]bool
	unspelt map[string]*regexp.Regexp
}

// Transom is asked which of these it takes, so that a new one cannot go untested.
var (
	flinkTypes = strings.Fields(`BOOLEAN TINYINT SMALLINT INT INTEGER BIGINT DECIMAL DEC NUMERIC FLOAT REAL DOUBLE CHAR CHARACTER VARCHAR STRING TEXT
		BINARY VARBINARY BYTES DATE TIME TIMESTAMP TIMESTAMP_LTZ`)
	flinkUnits = strings.Fields(`MILLENNIUM CENTURY DECADE YEAR ISOYEAR QUARTER MONTH WEEK DAY DOY DOW ISODOW HOUR MINUTE SECOND MILLISECOND
		MICROSECOND NANOSECOND EPOCH`)
	// unitUses gives the pattern that finds each use of a unit in a query.
	unitUses = map[string]string{
		"EXTRACT(%s FROM ts)": `EXTRACT\(%s `, "FLOOR(ts TO %s)": ` TO %s\)`, "ts + INTERVAL '1' %s": `INTERVAL \S+ %sS?\b`,
		"TIMESTAMPADD(%s, 1, ts)": `TIMESTAMPADD\(%s,`, "TIMESTAMPDIFF(%s, ts, ts)": `TIMESTAMPDIFF\(%s,`,
	}
	wrongArity = regexp.MustCompile(`takes .* given \d`)
)

func (c *comparer) newCoverage() *coverage {
	g, err := newGrammar()
	require.NoError(c.t, err)
	v := &coverage{grammar: g, unseen: map[string]bool{pythonSum + " in " + inRetractions: true}, unspelt: map[string]*regexp.Regexp{}}
	failure := func(expression string) string {
		return c.askTransom("SELECT "+expression+" FROM t", c.rows[:1], settings{batchSize: 1, parallelism: 1}).Error
	}
	for _, name := range expr.FunctionNames() {
		v.unseen[name] = true
		for count := range 5 {
			refusal := failure(name + "(" + list(slices.Repeat([]string{"NULL"}, count)) + ")")
			if isCalled(name) && !wrongArity.MatchString(refusal) {
				v.unseen[withArity(name, count)] = true
			}
		}
	}
	for _, name := range flinkTypes {
		if failure("CAST(NULL AS "+name+")") == "" {
			v.unspelt["the type "+name] = regexp.MustCompile(` AS ` + name + `\b`)
		}
	}
	for use, pattern := range unitUses {
		for _, unit := range flinkUnits {
			if failure(fmt.Sprintf(use, unit)) == "" {
				v.unspelt[fmt.Sprintf(use, unit)] = regexp.MustCompile("(?i)" + fmt.Sprintf(pattern, unit))
			}
		}
	}
	for _, name := range aggregate.BuiltinNames() {
		for _, place := range places {
			// Which of some updating rows came first is not defined.
			if !strings.HasSuffix(name, "_value") || place != inRetractions {
				v.unseen[strings.ToUpper(name)+" in "+place] = true
			}
		}
	}
	for _, name := range slices.Concat(windowForms, frameForms, each(slices.Concat(slices.Collect(maps.Values(rules))...), func(r rule) string { return r.name })) {
		v.unseen[name] = true
	}
	return v
}

// isCalled tells functions from the operators and special forms of the grammar.
func isCalled(name string) bool {
	query, err := syntax.Parse("SELECT "+name+"(1) FROM t", nil)
	return err == nil && query.Items[0].Name == name && !query.Items[0].Operator
}

func withArity(name string, count int) string {
	return fmt.Sprintf("%s with %d arguments", name, count)
}

// note crosses off what a query uses. drawn names the generator's rules.
func (v *coverage) note(query string, parameters int, drawn []string) error {
	for _, name := range drawn {
		delete(v.unseen, name)
	}
	maps.DeleteFunc(v.unspelt, func(_ string, pattern *regexp.Regexp) bool { return pattern.MatchString(query) })
	parsed, err := syntax.Parse(query, make([]scalar.Value, parameters))
	if err != nil {
		return err
	}
	v.noteCalls(reflect.ValueOf(parsed))
	return v.grammar.follow(query)
}

func (v *coverage) noteCalls(node reflect.Value) {
	switch node.Kind() {
	case reflect.Pointer:
		if e, ok := node.Interface().(*syntax.Expr); ok && e != nil && e.Kind == syntax.Call {
			delete(v.unseen, strings.ToUpper(e.Name))
			delete(v.unseen, withArity(strings.ToUpper(e.Name), len(e.Args)))
		}
		v.noteCalls(node.Elem())
	case reflect.Slice:
		for _, element := range node.Seq2() {
			v.noteCalls(element)
		}
	case reflect.Struct:
		for field, value := range node.Fields() {
			if field.IsExported() {
				v.noteCalls(value)
			}
		}
	default:
	}
}

func (v *coverage) missing() []string {
	return slices.Concat(sortedKeys(v.unseen), sortedKeys(v.unspelt), slices.Sorted(maps.Values(v.grammar.unseen)))
}
