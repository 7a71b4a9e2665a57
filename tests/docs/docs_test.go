// Package docs_test runs the examples and the manual.
package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestExamples(t *testing.T) {
	for name, want := range map[string]string{
		"quickstart":  `JFK +2013-03-10T05:00:00.000Z +2013-03-11T04:00:00.000Z +37.9 +12.1 +23\n`,
		"average":     `^00:00:00 a 1.5\n00:00:00 b 10\n00:00:05 a 6\n00:00:05 b 22.5\n$`,
		"toppages":    `09:02:00 \[{/ 13} {/pricing 8} {/docs 5}\]`,
		"sketch":      `"visitors":(49|50)\d\d,"visits":36000}\n.*"visitors":(9[89]|10[01])\d\d,`,
		"avgtemp":     `^(.* \[{\+I attic 20} {\+I cellar 11} {-U attic 20} {\+U attic 21.5}\]\n){4}$`,
		"enrich":      `^order 1: 40.00 EUR\norder 2: 23.00 EUR\norder 3: 45.00 EUR\norder 4: no rate for JPY\n$`,
		"analyst":     `^minute 0: oslo sold for 30.00 EUR\nminute 0: rome sold for 4.50 EUR\nminute 1: rome sold for 8.00 EUR\n$`,
		"weightedavg": `(?s)"mean":16.5.*"mean":13.0.*"mean":20.0.*"mean":19.2`,
	} {
		f := &harness.Folder{T: t, Path: harness.Root()}
		assert.Regexp(t, want, f.Exec("go", "run", "./examples/"+name).OK().Stdout)
	}
}

var (
	block = regexp.MustCompile("(?ms)^```(console|python|go)\n(.*?)^```")
	named = regexp.MustCompile(`^# (\w+\.py)\n`)
	link  = regexp.MustCompile(`\]\(([^):#"]+)[#)]`)
)

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// checkout returns the pages by their paths, and all the source code together.
func checkout(t *testing.T) (pages map[string]string, source string) {
	pages = map[string]string{}
	var code strings.Builder
	require.NoError(t, filepath.WalkDir(harness.Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != harness.Root() && (entry.Name()[0] == '.' || entry.Name() == "build") {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(path)
		switch filepath.Ext(path) {
		case ".md":
			pages[path] = string(content)
		case ".go", ".py":
			code.Write(content)
		}
		return err
	}))
	return pages, squeeze(code.String())
}

func TestTheManual(t *testing.T) {
	pages, source := checkout(t)
	require.Greater(t, len(pages), 10)
	for path, page := range pages {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for _, target := range link.FindAllStringSubmatch(block.ReplaceAllString(page, ""), -1) {
				_, err := os.Stat(filepath.Join(filepath.Dir(path), target[1]))
				assert.NoError(t, err)
			}
			f := harness.NewFolder(t)
			f.Transom("new").OK()
			for _, found := range block.FindAllStringSubmatch(page, -1) {
				if name := named.FindStringSubmatch(found[2]); name != nil {
					f.Write(name[1], found[2])
				} else if found[1] != "console" {
					assert.True(t, strings.Contains(source, squeeze(found[2])), "this is no excerpt of the source:\n%s", found[2])
				} else {
					for _, step := range strings.Split("\n"+strings.TrimSpace(found[2]), "\n$ ")[1:] {
						command, want, _ := strings.Cut(step, "\n")
						assert.Equal(t, want, strings.TrimSpace(f.Shell(command).OK().Stdout), command)
					}
				}
			}
		})
	}
}
