"""A vendor's way, outside the checkout: the wheel, GCC 12 and the docs."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.helpers import DIGITS, ROOT, cli, model, ones, rnd, save
from tools import toolchain

GUIDE = (ROOT / "docs/providers.md").read_text()


@pytest.fixture(scope="module")
def shell(wheel, tmp_path_factory):
    """Runs a script where the wheel is installed, and `cc` and `c++` are GCC 12."""
    home = tmp_path_factory.mktemp("vendor")
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
    tools, programs = toolchain.environment("vendor") / "bin", home / "venv/bin"
    for name, target in {"cc": "gcc", "c++": "g++"}.items():
        (programs / name).symlink_to(tools / f"x86_64-conda-linux-gnu-{target}")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    binutils = tools.parent / "x86_64-conda-linux-gnu/bin"
    environment["PATH"] = f"{programs}:{binutils}:{tools}:/usr/bin:/bin"
    environment["TENON_CACHE_DIR"] = str(home / "cache")

    def run(script, folder, status=0):
        command = ["bash", "-euc", script]
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
        return result.stdout + result.stderr

    run(f"pip install --quiet {wheel}", home)
    assert "pip install 'tenon-runtime[conform]'" in run("tenon-conform cpu", home, status=2)
    run(f"pip install --quiet '{wheel}[conform]'", home)
    return run


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_new_plugin_builds_and_passes_as_it_says(shell, tmp_path, language):
    printed = shell(f"tenon new-plugin 'My NPU' --lang {language}", tmp_path)
    assert "\nPASS: " in shell(printed.split("\n\n")[1], tmp_path)
    assert (tmp_path / "My NPU/libtenon_my_npu.so").exists()


@pytest.mark.parametrize("language", ["c", "c++"])
def test_pip_builds_it_with_cmake_and_tenon_finds_it_by_name(shell, tmp_path, language):
    name = f"acme_{len(language)}"
    proto = model(
        "r = Relu(x) y = MatMul(r, w)", {"x": ones(3, 5)}, "y", {"w": rnd(5, 7)}, dynamic=False
    )
    save(proto, tmp_path / "m.onnx")
    shell(f"tenon new-plugin {name} --lang {language} && pip install --quiet ./{name}", tmp_path)
    assert (
        json.loads(shell(f"tenon verify m.onnx -p {name},cpu --json", tmp_path))["nodes"][name] == 1
    )
    script = f"import tenon; print(tenon.Session('m.onnx', providers=['{name}']).explain())"
    assert f"'provider': '{name}'" in shell(f'python -c "{script}"', tmp_path)
    shell(f"tenon-conform {name} --filter abi.exports", tmp_path)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_bazel_builds_it(shell, tmp_path, language):
    bazel, stubs = toolchain.environment("bazel"), ROOT / "third_party/bazel_stubs"
    # The overrides stand in for the two repositories that Bazel itself would download.
    script = f"""
        tenon new-plugin acme --lang {language} && cd acme
        export JAVA_HOME={bazel}/lib/jvm CC=$(readlink $(which cc))
        bazel() {{ {bazel}/bin/bazel-real --output_user_root={bazel}/share/bazel "$@"; }}
        trap 'bazel clean --expunge' EXIT
        bazel build //... --action_env=PATH \
            --override_repository=rules_cc={stubs}/rules_cc \
            --override_repository=rules_java_builtin={stubs}/rules_java
        tenon-conform bazel-bin/libtenon_acme.so --filter 'abi.*'
    """
    shell(script, tmp_path)


def test_an_application_builds_with_the_flags_and_with_cmake(shell, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(app C)\nfind_package(Tenon REQUIRED)\n"
        "add_executable(app run_model.c)\ntarget_link_libraries(app Tenon::tenon)\n"
    )
    script = f"""
        cp "$(tenon config --prefix)/share/samples/run_model.c" .
        cc run_model.c $(tenon config --cflags --libs) -o app && ./app {DIGITS} > first
        cmake -B build -DTenon_DIR="$(tenon config --cmake-dir)" && cmake --build build
        build/app {DIGITS} > second
    """
    shell(script, tmp_path)
    assert len((tmp_path / "first").read_text().split()) == 10
    assert (tmp_path / "first").read_text() == (tmp_path / "second").read_text()


def test_a_plugin_that_exports_more_fails(shell, tmp_path):
    shell("tenon new-plugin . --lang c --name leaky; echo 'int helper;' >> plugin.c", tmp_path)
    shell("cc -shared -fPIC plugin.c $(tenon config --cflags) -o leaky.so", tmp_path)
    assert "such as helper" in shell(
        "tenon-conform ./leaky.so --filter abi.exports", tmp_path, status=1
    )


def test_the_guides_provider_builds_and_passes(shell, tmp_path):
    """The guide's C++ blocks are one file, and the shell block after them builds and tests it."""
    blocks = re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.DOTALL)
    assert {language for language, _ in blocks} == {"sh", "cpp"}
    (tmp_path / "acme.cc").write_text(
        "\n".join(code for language, code in blocks if language == "cpp")
    )
    (script,) = (code for language, code in blocks if language == "sh" and "acme.cc" in code)
    printed = shell(script, tmp_path)
    assert re.search(r"\nAdd +[1-9]\d* +0 ", printed) and re.search(r"\ncache +10 +0 ", printed)


def test_clang_builds_the_sdk(shell, tmp_path):
    compiler, gcc = toolchain.environment("lint") / "bin/clang", toolchain.environment("vendor")
    flags = f"--target=x86_64-conda-linux-gnu --gcc-toolchain={gcc}"
    flags += f" --sysroot={gcc}/x86_64-conda-linux-gnu/sysroot"
    shutil.copy(ROOT / "samples/plugins/sample_cpp.cc", tmp_path)
    shell(
        f"{compiler} {flags} -fsyntax-only sample_cpp.cc $(tenon config --sdk --planning)", tmp_path
    )


def test_gcc_builds_the_planner(shell, tmp_path):
    shell("c++ -fsyntax-only $(tenon config --sdk --planning)", tmp_path)


def test_the_abi_reference_names_everything():
    reference = (ROOT / "docs/abi.md").read_text()
    names = set()
    for header in (ROOT / "plugin_api/abi").rglob("*.h"):
        code = re.sub(r"//.*", "", header.read_text())
        names |= {*re.findall(r"struct (tenon_\w+)", code), *re.findall(r'"(tenon\.\S+)"', code)}
        for body in re.findall(r"struct \w+ \{(.*?)\}", code, re.DOTALL):
            names |= {*re.findall(r"\(\*(\w+)\)", body), *re.findall(r"(\w+)(?:\[\d+\])?;", body)}
    assert len(names) > 80
    assert [
        name for name in names if not re.search(rf"`[^`\n]*\b{re.escape(name)}\b", reference)
    ] == []


def test_new_plugin_overwrites_nothing_and_checks_the_name(tmp_path):
    (tmp_path / "plugin.cc").write_text("mine")
    assert "not an empty folder" in cli("new-plugin", tmp_path, status=1).stderr
    assert (tmp_path / "plugin.cc").read_text() == "mine"
    for name in ["cpu", "Up", 'a"b', "_"]:
        assert (
            "cannot name a plugin"
            in cli("new-plugin", tmp_path / "x", "--name", name, status=1).stderr
        )
    assert not (tmp_path / "x").exists()
    assert "give any of --cflags" in cli("config", status=1).stderr
