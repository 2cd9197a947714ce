"""The build's hook, which puts both programs in the wheel as its scripts.

It compiles them, unless .ci/release has: that sets WHEEL_PROGRAMS to their folder, WHEEL_VERSION and WHEEL_PLATFORM.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def wheel_version() -> str:
    if given := os.environ.get("WHEEL_VERSION"):
        return given
    source = Path(__file__).parent.parent / "internal" / "frame" / "version.go"
    return str(re.findall(r'release += "([^"]+)"', source.read_text())[0])


def compile_programs(root: Path) -> list[Path]:
    """Builds the full lakefill, or the slim one if CGO_ENABLED is 0, and the linter."""
    if shutil.which("go") is None:
        raise SystemExit("Building lakefill needs Go and a C compiler. Install them, or install a wheel instead.")
    ending = ".exe" if os.name == "nt" else ""
    programs = []
    for name, cgo in {"lakefill": os.environ.get("CGO_ENABLED") or "1", "lakefill-lint": "0"}.items():
        # The folder is kept, so that Go links nothing again that is up to date.
        program = root / "build" / (name + ending)
        command = ["go", "build", "-ldflags", "-s -w", "-o", str(program), f"../{name}"]
        subprocess.run(command, cwd=root, env={**os.environ, "CGO_ENABLED": cgo}, check=True)
        programs.append(program)
    return programs


class BuildPrograms(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if prebuilt := os.environ.get("WHEEL_PROGRAMS"):
            programs = sorted(Path(prebuilt).iterdir())
        else:
            programs = compile_programs(Path(self.root))
        for program in programs:
            build_data["shared_scripts"][str(program)] = program.name

        this_platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + (os.environ.get("WHEEL_PLATFORM") or this_platform)
