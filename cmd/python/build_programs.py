"""The build's hook, which compiles both programs and puts them in the wheel as its scripts."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Each program, and whether it needs a C compiler.
PROGRAMS = {"lakefill": "1", "lakefill-lint": "0"}


class BuildPrograms(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise SystemExit("Building lakefill needs Go and a C compiler. Install them, or install a wheel instead.")
        # The folder is kept, so that Go links nothing again that is up to date.
        folder = Path(self.root) / "build"
        for program, cgo in PROGRAMS.items():
            command = ["go", "build", "-ldflags", "-s -w", "-o", str(folder / program), f"../{program}"]
            subprocess.run(command, cwd=self.root, env={**os.environ, "CGO_ENABLED": cgo}, check=True)
            build_data["shared_scripts"][str(folder / program)] = program

        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
