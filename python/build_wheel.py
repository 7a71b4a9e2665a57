"""Build a platform wheel that carries the command. Usage: build_wheel.py FOLDER. It needs Go and the package wheel."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The command is static, so one Linux wheel suits every C library.
PLATFORMS = {
    "linux amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin amd64": "macosx_12_0_x86_64",
    "darwin arm64": "macosx_12_0_arm64",
}


def run(*command: object) -> str:
    environment = {**os.environ, "CGO_ENABLED": "0"}
    return subprocess.check_output([str(part) for part in command], cwd=ROOT, env=environment, text=True)


def main(folder: Path) -> None:
    platform = PLATFORMS[" ".join(run("go", "env", "GOOS", "GOARCH").split())]
    wheel = (sys.executable, "-m", "wheel")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shutil.copytree(ROOT / "python" / "transom", scratch / "source" / "python" / "transom")
        for file in ("pyproject.toml", "LICENSE"):
            shutil.copy(ROOT / file, scratch / "source")
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, scratch / "source")
        run(*wheel, "unpack", "--dest", scratch / "unpacked", *scratch.glob("*.whl"))
        (tree,) = (scratch / "unpacked").iterdir()
        run("go", "build", "-trimpath", "-o", tree / "transom" / "bin" / "transom", "./cmd/transom")
        (info,) = tree.glob("*.dist-info")
        (info / "entry_points.txt").write_text("[console_scripts]\ntransom = transom._command:main\n")
        folder.mkdir(parents=True, exist_ok=True)
        run(*wheel, "pack", "--dest-dir", folder, tree)
        print(run(*wheel, "tags", "--remove", "--platform-tag", platform, *folder.glob("*-any.whl")).strip())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
