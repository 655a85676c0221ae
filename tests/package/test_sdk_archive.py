"""Applications outside the checkout, built against the archive with the system's compiler."""

import os
import subprocess
import tarfile

import numpy as np
import pytest

from tests.helpers import DIGITS, ROOT, assert_matches, cli, ones, reference, rnd
from tests.native import run_in_cpp
from tools import sdk_archive, toolchain

CMAKE = """cmake_minimum_required(VERSION 3.18)
project(apps C CXX)
find_package(Tenon REQUIRED)
foreach(suffix c cc)
  add_executable(run_${suffix} ${Tenon_PREFIX}/share/samples/run_model.${suffix})
  target_link_libraries(run_${suffix} Tenon::tenon)
endforeach()
target_compile_features(run_cc PRIVATE cxx_std_20)
"""
SCRIPTS = {
    "cmake": 'cmake -S . -B . "-DCMAKE_PREFIX_PATH=$SDK" && cmake --build . -j 2',
    "pkg-config": """export PKG_CONFIG_PATH=$SDK/lib/pkgconfig
        flags=$(pkg-config --cflags --libs tenon)
        $CC $SDK/share/samples/run_model.c $flags -o run_c
        $CXX -std=c++20 $SDK/share/samples/run_model.cc $flags -o run_cc""",
}


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    with tarfile.open(sdk_archive.write(tmp_path_factory.mktemp("dist"))) as archive:
        assert not any(name.endswith("_native.pyi") for name in archive.getnames())
        archive.extractall(folder)
    (unpacked,) = folder.iterdir()
    return unpacked


@pytest.mark.parametrize("tool", SCRIPTS)
def test_applications_build_and_run(sdk, tool, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(CMAKE)
    environment = {"SDK": sdk, "CC": "gcc", "CXX": "g++"}
    environment["PATH"] = f"/usr/bin:/bin:{toolchain.environment('vendor')}/bin"
    subprocess.run(["bash", "-euc", SCRIPTS[tool]], cwd=tmp_path, env=environment, check=True)

    printed = subprocess.check_output([tmp_path / "run_c", DIGITS], text=True)
    assert_matches(
        [np.float32(printed.split())], [reference(DIGITS, {"images": 0 * ones(1, 1, 8, 8)})[0][0]]
    )
    feeds = {"images": rnd(3, 1, 8, 8)}
    results = run_in_cpp(tmp_path / "run_cc", DIGITS, [feeds], tmp_path, "onednn")
    assert_matches(results, [reference(DIGITS, feeds)[0].ravel()])


def test_a_plugin_builds_in_another_bazel_workspace(sdk, tmp_path):
    (tmp_path / "sample_c.c").write_text((sdk / "share/samples/sample_c.c").read_text())
    (tmp_path / "WORKSPACE").write_text(
        f"""local_repository(name = "tenon", path = "{sdk}")
local_repository(name = "rules_cc", path = "{ROOT}/third_party/bazel_stubs/rules_cc")"""
    )
    (tmp_path / "BUILD").write_text(
        """cc_binary(name = "libtenon_sample_c.so", srcs = ["sample_c.c"], linkopts = ["-lm"],
          linkshared = True, deps = ["@tenon//:abi"])"""
    )
    bazel = toolchain.environment("bazel")
    command = [bazel / "bin/bazel-real", "--batch", f"--output_user_root={bazel}/share/bazel"]
    command += [
        f"--output_base={tmp_path}/out",
        "build",
        "--noenable_bzlmod",
        "//:libtenon_sample_c.so",
    ]
    command.append(
        f"--override_repository=rules_java_builtin={ROOT}/third_party/bazel_stubs/rules_java"
    )
    subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"JAVA_HOME": f"{bazel}/lib/jvm"}, check=True
    )
    plugin = tmp_path / "bazel-bin/libtenon_sample_c.so"
    assert "sample_c" in cli("explain", DIGITS, "-p", plugin).stdout
