//go:build full

package install_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

const module = "github.com/transom/transom"

// withRepository adds a git repository, "repo", that holds the checkout as it now is.
func withRepository(t *testing.T) *harness.Folder {
	f := newFolder(t)
	f.Shell(`mkdir repo; (cd "$ROOT"; git ls-files -coz --exclude-standard | tar cf - --null -T -) | tar xf - -C repo
		cd repo; git init -q -b main; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test`).OK()
	return f
}

func TestGoInstallAndANewModule(t *testing.T) {
	f := withRepository(t)
	f.Env = append(f.Env, "GOPRIVATE="+module, "GOBIN="+f.Path+"/bin", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+f.Path+"/repo.insteadOf", "GIT_CONFIG_VALUE_0=https://"+module, "GIT_ALLOW_PROTOCOL=file")
	requireMeans(t, f.Shell(`go install `+module+`/cmd/transom@$(git -C repo rev-parse HEAD); bin/transom`+mainJob))
	outcome := f.Shell(`cp -r repo/examples/average service; cd service; go mod init example.com/service
		go get ` + module + `@$(git -C ../repo rev-parse HEAD); go mod tidy; go run .`).OK()
	require.Contains(t, outcome.Stdout, "00:00:05 b 22.5")
}

func TestTheWheelNeedsNoGo(t *testing.T) {
	f := withRepository(t)
	f.Shell(`make -C repo dist; python3 -m venv 'my env'; 'my env/bin/pip' install -q repo/dist/*.whl`).OK()
	outcome := f.Shell(`env -u TRANSOM_PYTHON PATH=/nowhere 'my env/bin/transom'` + mainJob)
	requireMeans(t, outcome)
	require.NotContains(t, outcome.Stderr, "setting up")
}

func TestPipInstallsTheGitURL(t *testing.T) {
	withRepository(t).Shell(`python3 -m venv env; env/bin/pip install -q pytest "git+file://$PWD/repo"
		env/bin/pytest -q test_average.py; ls env/lib/*/site-packages/transom/py.typed`).OK()
}

func TestAnOlderNumpyStaysInUse(t *testing.T) {
	f := newFolder(t)
	f.Write("average.py", "import numpy, pandas\nassert (numpy.__version__, pandas.__version__) == ('1.26.4', '2.1.4')\n"+f.Read("average.py"))
	requireMeans(t, f.Shell(`"${OLDEST_PYTHON:-python3}" -m venv env; env/bin/pip install -q numpy==1.26.4 pandas==2.1.4; . env/bin/activate
		env -u TRANSOM_PYTHON XDG_CACHE_HOME="$PWD/my cache" transom`+mainJob))
}

func TestARequirementThatBreaksPyarrowHasARemedy(t *testing.T) {
	f := newFolder(t)
	f.Shell(`"${OLDEST_PYTHON:-python3}" -m venv env; env/bin/pip install -q 'pyarrow==14.*' 'numpy<2'`).OK()
	job := `TRANSOM_PYTHON="$PWD/env/bin/python" XDG_CACHE_HOME="$PWD/cache" transom` + mainJob
	require.Contains(t, f.Shell(job+` --requirement 'numpy>=2'`).Stderr, "pyarrow 14 needs numpy<2")
	requireMeans(t, f.Shell(job+` --requirement pandas --requirement 'numpy<2'`))
}

// OLDEST_PYTHON and NEWEST_PYTHON name the interpreters to try. Each defaults to python3.
func TestTheOldestAndNewestVersions(t *testing.T) {
	for variable, packages := range map[string]string{"OLDEST_PYTHON": "'pyarrow==14.*' 'numpy<2' 'pandas==2.1.*' 'grpcio==1.62.*' 'protobuf==4.25.*' 'cloudpickle==2.0.*'", "NEWEST_PYTHON": "pyarrow numpy grpcio protobuf cloudpickle"} {
		f := newFolder(t)
		t.Log(variable, os.Getenv(variable), f.Shell(`"${`+variable+`:-python3}" -m venv env; env/bin/pip install -q `+packages+`; env/bin/pip freeze`).OK().Stdout)
		f.Shell(`export TRANSOM_PYTHON="$PWD/env/bin/python"; cd "$ROOT"; TRANSOM_TEST_FULL= go test -count 1 ./tests/pipeline ./tests/habits ./tests/jobs`).OK()
	}
}

func TestItCrossCompiles(t *testing.T) {
	newFolder(t).Shell(`cd "$ROOT"; for to in darwin/arm64 darwin/amd64 linux/arm64; do GOOS=${to%/*} GOARCH=${to#*/} go build -o /dev/null ./cmd/transom; done`).OK()
}
