package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed starter/*.py starter/*.csv
var starter embed.FS

type newCommand struct {
	Name string `arg:"" optional:"" default:"average" help:"The new module's name, or its path."`
}

func (c *newCommand) Run() error {
	dir, name := filepath.Split(strings.TrimSuffix(filepath.Clean(c.Name), ".py"))
	name = strings.ReplaceAll(name, "-", "_")
	if !regexp.MustCompile(`^[A-Za-z]\w*$`).MatchString(name) {
		return usage("%q cannot name a Python module; use letters, digits and underscores", name)
	}
	class := ""
	for word := range strings.FieldsSeq(strings.ReplaceAll(name, "_", " ")) {
		class += strings.ToUpper(word[:1]) + word[1:]
	}
	rename := strings.NewReplacer("average", name, "Average", class)
	templates := []string{"average.py", "test_average.py", "average_sample.csv"}
	for _, template := range templates {
		if _, err := os.Lstat(dir + rename.Replace(template)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s already exists; choose another name", dir+rename.Replace(template))
		}
	}
	if err := os.MkdirAll(cmp.Or(dir, "."), 0o777); err != nil {
		return err
	}
	for _, template := range templates {
		text, err := starter.ReadFile("starter/" + template)
		if err == nil {
			err = os.WriteFile(dir+rename.Replace(template), []byte(rename.Replace(string(text))), 0o666)
		}
		if err != nil {
			return err
		}
		fmt.Println("wrote", dir+rename.Replace(template))
	}
	fmt.Printf(`
Try it:
  transom run '%[1]s_sample.csv' --key sensor --time ts --window tumbling:1m --agg 'mean=%[1]s.py:%[2]s(temp)'
  transom check '%[1]s.py:%[2]s(temp)' '%[1]s_sample.csv'
The test runs with pytest, once the Python package transom is installed.
`, dir+name, class)
	return nil
}
