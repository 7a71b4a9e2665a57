// Package advice_test follows the advice in errors and warnings as a user would, in the library and in the command.
package advice_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	goSettings     = "internal/advice/setting"
	pythonSettings = "python/transom/_settings.py"
)

var (
	checkout = os.DirFS(harness.Root())
	flag     = regexp.MustCompile(`(?:^|[^\w-])(--[a-z][a-z-]*)`)
	option   = regexp.MustCompile(`\b(engine|bridge|file|kafka|s3|sql|window)((?:\.[A-Z]\w*)+)`)
)

func read(t *testing.T, name string) string {
	content, err := fs.ReadFile(checkout, name)
	require.NoError(t, err)
	return string(content)
}

// sources lists the files with an extension under some folders, apart from tests.
func sources(t *testing.T, extension string, folders ...string) (names []string) {
	for _, folder := range folders {
		require.NoError(t, fs.WalkDir(checkout, folder, func(name string, _ fs.DirEntry, err error) error {
			if path.Ext(name) == extension && !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "testdata") {
				names = append(names, name)
			}
			return err
		}))
	}
	require.NotEmpty(t, names)
	return names
}

func parse(t *testing.T, name string) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
	require.NoError(t, err)
	return file
}

func stringsIn(t *testing.T, name string) (texts []string) {
	for node := range ast.Preorder(parse(t, name)) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, err := strconv.Unquote(literal.Value)
			require.NoError(t, err)
			texts = append(texts, text)
		}
	}
	return texts
}

func TestTheLibraryNamesFlagsOnlyThroughItsSettings(t *testing.T) {
	const runsPip = "bridge/internal/interpreter/managed.go"
	for _, name := range sources(t, ".go", "bridge", "engine", "internal", "window") {
		for _, text := range stringsIn(t, name) {
			isArgument := name == runsPip && !strings.Contains(text, " ")
			if path.Dir(name) != goSettings && !isArgument {
				assert.NotRegexp(t, flag, text, "%s names a flag; take it from %s", name, goSettings)
			}
		}
	}
	for _, name := range sources(t, ".py", "python/transom") {
		if name != pythonSettings {
			assert.Empty(t, flag.FindAllString(read(t, name), -1), "%s names a flag; take it from %s", name, pythonSettings)
		}
	}
}

func spellings(t *testing.T) string {
	texts := []string{read(t, pythonSettings)}
	for _, name := range sources(t, ".go", goSettings) {
		texts = append(texts, stringsIn(t, name)...)
	}
	return strings.Join(texts, "\n")
}

func TestEveryAdvisedFlagIsInTheHelp(t *testing.T) {
	f := harness.NewFolder(t)
	help := f.Transom("run", "--help").OK().Stdout + f.Transom("sql", "--help").OK().Stdout
	var offered []string
	for _, found := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(help, -1) {
		offered = append(offered, found[1])
	}
	advised := flag.FindAllStringSubmatch(spellings(t), -1)
	require.Greater(t, len(advised), 20)
	for _, found := range advised {
		assert.Contains(t, offered, found[1])
	}
}

// exported lists the functions and methods of the public packages, as in engine.From and engine.Stream.Map.
func exported(t *testing.T) (names []string) {
	for _, name := range sources(t, ".go", "bridge", "engine", "window") {
		if strings.Contains(name, "/internal/") {
			continue
		}
		file := parse(t, name)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				names = append(names, file.Name.Name+"."+receiverOf(function)+function.Name.Name)
			}
			if constants, ok := declaration.(*ast.GenDecl); ok && constants.Tok == token.CONST {
				for _, spec := range constants.Specs {
					names = append(names, file.Name.Name+"."+spec.(*ast.ValueSpec).Names[0].Name)
				}
			}
		}
	}
	return names
}

func receiverOf(function *ast.FuncDecl) string {
	if function.Recv != nil {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}

func TestEveryAdvisedOptionIsInTheSource(t *testing.T) {
	offered := exported(t)
	advised := option.FindAllString(spellings(t), -1)
	require.Greater(t, len(advised), 20)
	for _, name := range advised {
		assert.True(t, slices.Contains(offered, name), "there is no %s", name)
	}
}
