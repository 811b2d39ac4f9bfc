"""Usage: bundle.py ENVIRONMENT TREE

Makes an installation independent of the conda environment that built it: copies the libraries that
it needs into lib/texcost, and their licences into share/doc/texcost/licenses.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

Package = dict[str, Any]

LOADED_AT_RUN_TIME = ["libtiff.so.6"]


def run(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed(binary: Path) -> list[str]:
    return run("patchelf", "--print-needed", binary).split()


def find_libraries(environment: Path, names: list[str]) -> dict[str, Path]:
    """These libraries and all that they need, but for glibc's, which are not in the environment."""
    found: dict[str, Path] = {}
    while names:
        name = names.pop()
        path = environment / "lib" / name
        if name not in found and path.exists():
            found[name] = path.resolve()
            names += needed(path)
    return found


def without_prefix(code: bytes, environment: Path) -> bytes:
    """conda writes its prefix into strings such as Lua's search path. Each keeps its room."""
    prefix = bytes(environment)

    def replace(string: re.Match[bytes]) -> bytes:
        return string[0].replace(prefix, b"/usr/local").ljust(len(string[0]), b"\0")

    return re.sub(re.escape(prefix) + rb"[^\0]*", replace, code)


def unpacked(package: Package) -> Path:
    folder = Path(package["extracted_package_dir"])
    if not folder.is_dir():
        sys.exit(f"conda's cache no longer has the licence of {package['name']}: remove .deps/build")
    return folder


def copy_notices(environment: Path, libraries: dict[str, Path], folder: Path) -> None:
    packages = [json.loads(file.read_text()) for file in environment.glob("conda-meta/*.json")]
    by_file = {environment / file: package for package in packages for file in package["files"]}
    by_name = {package["name"]: package for package in packages}
    index = ["The libraries in lib/texcost, and the conda-forge packages that they come from.", ""]
    for name, path in sorted(libraries.items()):
        package = by_file[path]
        info, target = unpacked(package) / "info", folder / package["name"]
        if "GPL" in package["license"]:
            # The recipe names the source and holds the patches.
            shutil.copytree(info / "recipe", target / "recipe", dirs_exist_ok=True)
            # These licences add to the GPL's text, which their own packages leave out.
            shutil.copy(unpacked(by_name["readline"]) / "info/licenses/COPYING", target / "GPL-3.0")
        if "GCC-exception" in package["license"]:
            shutil.copy(environment / "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION", target)
        else:
            shutil.copytree(info / "licenses", target, dirs_exist_ok=True)
        origin = "{name} {version} {build}".format_map(package)
        index.append(f"{name:<18}{origin:<36}{package['license']}")
    (folder / "INDEX").write_text("\n".join(index) + "\n")


def main(environment: Path, tree: Path) -> None:
    executable, private = tree / "bin/texcost", tree / "lib/texcost"
    injected = private / "libtexcost-capture.so"
    libraries = find_libraries(environment, needed(executable) + LOADED_AT_RUN_TIME)
    if missing := set(LOADED_AT_RUN_TIME) - set(libraries):
        sys.exit(f"{environment} lacks {', '.join(missing)}")
    for name, path in libraries.items():
        shutil.copyfile(path, private / name)
    for binary in [executable, *private.iterdir()]:
        run("strip", "--strip-unneeded", binary)
        binary.write_bytes(without_prefix(binary.read_bytes(), environment))
    # An RPATH comes before LD_LIBRARY_PATH, where a cluster's modules put other versions.
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/texcost", executable)
    run("patchelf", "--remove-rpath", injected)
    copy_notices(environment, libraries, tree / "share/doc/texcost/licenses")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
