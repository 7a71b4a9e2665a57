package syntax

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/transom/transom/internal/advice/spelling"
	"github.com/transom/transom/internal/column/scalar"
)

// The limits on a query.
const (
	MaxBytes = 1 << 20
	// MaxDepth limits brackets, CASEs and subqueries within each other.
	MaxDepth = 100
	// maxChain limits the operators of one run, such as 1 + 2 + 3.
	maxChain = 500
)

var reserved = strings.Fields(`ALL AND AS ASC BETWEEN BY CASE CROSS DESC DISTINCT ELSE END ESCAPE EXCEPT FALSE FETCH FOR FROM
	FULL GROUP HAVING IN INNER INTERSECT IS JOIN LEFT LIKE LIMIT NOT NULL OFFSET ON OR ORDER OVER PARTITION RIGHT SELECT TABLE
	THEN TRUE UNION WHEN WHERE WINDOW WITH`)

var tokens = lexer.MustSimple([]lexer.SimpleRule{
	{Name: "space", Pattern: `[\s\x{A0}\x{FEFF}]+|--[^\n]*|/\*(?s:.*?)\*/`},
	{Name: "Number", Pattern: `(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`},
	{Name: "String", Pattern: `'([^']|'')*'`},
	{Name: "Quoted", Pattern: "`([^`]|``)+`" + `|"([^"]|"")+"`},
	{Name: "Ident", Pattern: `[\pL_][\pL\pN_$]*`},
	{Name: "Operator", Pattern: `<>|!=|<=|>=|\|\||[-+*/%=<>(),.;?]`},
	// No text reaches this rule. It names the type that reserved words are given.
	{Name: "Keyword", Pattern: `SELECT`},
})

func markReserved(token lexer.Token) (lexer.Token, error) {
	if slices.Contains(reserved, strings.ToUpper(token.Value)) {
		token.Type = tokens.Symbols()["Keyword"]
	}
	return token, nil
}

func parserOf[T any]() func() *participle.Parser[T] {
	return sync.OnceValue(func() *participle.Parser[T] {
		return participle.MustBuild[T](participle.Lexer(tokens), participle.Map(markReserved, "Ident"),
			participle.CaseInsensitive("Ident", "Keyword"), participle.UseLookahead(2))
	})
}

var (
	statementParser = parserOf[statement]()
	itemsParser     = parserOf[items]()
)

// Parse reads a query. Each ? in it takes the next of parameters.
func Parse(text string, parameters []scalar.Value) (*Select, error) {
	return parse(statementParser(), text, parameters, func(c *converter, s *statement) *Select {
		query := c.query(s.Query)
		query.Explain = s.Explain
		return query
	})
}

// ParseItems reads a select list.
func ParseItems(text string, parameters []scalar.Value) ([]Item, error) {
	return parse(itemsParser(), text, parameters, (*converter).items)
}

func parse[G, T any](parser *participle.Parser[G], text string, parameters []scalar.Value, convert func(*converter, *G) T) (result T, err error) {
	if len(text) > MaxBytes {
		return result, Position{}.Errorf("the query has %d bytes, and the limit is %d", len(text), MaxBytes)
	}
	c := &converter{text: text, parameters: parameters}
	all, err := parser.Lex("", strings.NewReader(text))
	if err == nil {
		err = c.survey(all)
	}
	var tree *G
	if err == nil {
		tree, err = parser.ParseString("", text)
	}
	if failure, ok := errors.AsType[participle.Error](err); ok {
		err = c.explain(failure, all)
	}
	if err != nil {
		return result, err
	}
	result = convert(c, tree)
	return result, c.err
}

// survey refuses what the grammar leaves out on purpose, and finds the parameters.
func (c *converter) survey(all []lexer.Token) error {
	depth := 0
	for i, token := range all {
		at := c.at(token.Pos)
		switch word := strings.ToUpper(token.Value); word {
		case "(", "CASE":
			depth++
			if depth > MaxDepth {
				return at.Errorf("the query is nested more than %d deep, which is the limit", MaxDepth)
			}
		case ")", "END":
			depth = max(0, depth-1)
		case "?":
			c.marks = append(c.marks, token.Pos.Offset)
		case "JOIN":
			return at.Errorf(noJoins)
		case "UNION", "INTERSECT", "EXCEPT":
			return at.Errorf("%s is not supported: a query reads one table, which may be several files", word)
		case "SELECT":
			if i > 1 && all[i-1].Value == "(" && !slices.Contains([]string{"FROM", "AS", "(", "TABLE", ","}, strings.ToUpper(all[i-2].Value)) {
				return at.Errorf("a subquery can stand only in FROM or WITH")
			}
		}
	}
	if len(c.marks) != len(c.parameters) {
		return Position{c.text, append(c.marks, 0)[min(len(c.parameters), len(c.marks))]}.Errorf("the query has %d parameters (?), and was given %d values", len(c.marks), len(c.parameters))
	}
	return nil
}

const noJoins = "joins are not supported: a query reads one table, so join the data before it reaches Transom"

func (c *converter) explain(failure participle.Error, all []lexer.Token) error {
	at := c.at(failure.Position())
	i := slices.IndexFunc(all, func(token lexer.Token) bool { return token.Pos.Offset >= at.Offset })
	switch {
	case i < 0 && strings.ContainsAny(c.text[at.Offset:min(at.Offset+1, len(c.text))], "'`\""):
		return at.Errorf("this quote is never closed")
	case i < 0:
		return at.Errorf("this character has no meaning here; put a name that holds it in `backticks`, and text in 'single quotes'")
	case all[i].EOF():
		return at.Errorf("the query ends too early%s", misspeltKeyword(all[max(0, i-2):i]))
	}
	hint := misspeltKeyword(all[max(0, i-1) : i+1])
	if hint == "" && all[i].Type == tokens.Symbols()["Keyword"] {
		hint = "; look for a mistake just before it or, if it is a name, put it in `backticks`"
	}
	return at.Errorf("unexpected %q%s", all[i].Value, hint)
}

func misspeltKeyword(near []lexer.Token) string {
	for _, token := range near {
		if token.Type == tokens.Symbols()["Ident"] && len(token.Value) > 3 {
			if hint := spelling.Suggest(token.Value, strings.Fields("SELECT FROM WHERE GROUP HAVING ORDER LIMIT PARTITION BETWEEN DISTINCT")); hint != "" {
				return " near " + token.Value + hint
			}
		}
	}
	return ""
}
