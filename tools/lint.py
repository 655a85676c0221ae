"""./dev lint: formatters and linters on all code, and the type checker on the Python source."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import bazel, python_env, toolchain
from tools.paths import ROOT

# GCC's flags that clang does not know.
_GCC_ONLY = (
    "-fno-canonical-system-headers",
    "-fvect-cost-model",
    "-fno-tree-slp-vectorize",
    "-Wno-free-nonheap-object",
)


def main(arguments: list[str]) -> int:
    """With --fix, applies what the formatters and ruff can. Paths limit what clang-tidy reads."""
    fix = "--fix" in arguments
    python_env.install("lint")
    native = toolchain.environment("lint") / "bin"
    python = [str(python_env.PYTHON), "-m"]
    # The native C++ rules are the only ones that need no download.
    allowed = "-warnings=-native-cc-binary,-native-cc-library,-native-cc-test"
    clang_format = ["-i"] if fix else ["--dry-run", "--Werror"]
    buildifier = ["-lint=fix", allowed] if fix else ["-mode=check", "-lint=warn", allowed]
    checks = [
        [str(native / "clang-format"), *clang_format, *_files("*.c", "*.cc", "*.h", "*.hpp")],
        [str(native / "buildifier"), *buildifier, *_files("WORKSPACE", "*BUILD", "*.bzl")],
        [*python, "ruff", "format", *([] if fix else ["--check"]), "--quiet", ".", "dev"],
        [*python, "ruff", "check", *(["--fix"] if fix else []), "--quiet", ".", "dev"],
    ]
    if fix:
        return max(subprocess.call(check, cwd=ROOT) for check in checks)
    failed = [check for check in [*checks, [*python, "mypy"]] if subprocess.call(check, cwd=ROOT)]
    is_tidy = _clang_tidy(native / "clang-tidy", arguments)
    print("lint passed" if is_tidy and not failed else "lint failed")
    return int(bool(failed) or not is_tidy)


def _files(*patterns: str) -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    return [name for name in names if (ROOT / name).exists()]


def _write_compile_commands() -> None:
    """Writes compile_commands.json, which clangd reads too."""
    bazel.run("build", "//...").check_returncode()
    query = bazel.run("aquery", 'mnemonic("CppCompile", //...)', "--output=jsonproto", capture=True)
    directory = bazel.run("info", "execution_root", capture=True).stdout.strip()
    compiler = toolchain.environment("cc")
    target = ["--target=x86_64-conda-linux-gnu", f"--gcc-toolchain={compiler}"]
    target += [f"--sysroot={compiler}/x86_64-conda-linux-gnu/sysroot"]
    commands = {}
    for action in json.loads(query.stdout)["actions"]:
        flags = [flag for flag in action["arguments"][1:] if not flag.startswith(_GCC_ONLY)]
        source = str(ROOT / flags[flags.index("-c") + 1])
        flags[flags.index("-c") + 1] = source
        arguments = ["clang", *target, f"-iquote{ROOT}", *flags]
        commands[source] = {"directory": directory, "file": source, "arguments": arguments}
    (ROOT / "compile_commands.json").write_text(json.dumps(list(commands.values()), indent=1))


def _clang_tidy(program: Path, paths: list[str]) -> bool:
    _write_compile_commands()

    def check(source: str) -> bool:
        command = [str(program), "--quiet", "-p", str(ROOT), source]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
        return result.returncode == 0

    sources = [s for s in _files("*.c", "*.cc") if not paths or s.startswith(tuple(paths))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, sources)))
