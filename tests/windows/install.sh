#!/usr/bin/env bash
# For `make windows`: install.sh PYTHON_VERSION PACKAGE...
# Each step leaves a stamp, and is done again only if what it was made from has changed.
set -euo pipefail
cd "$(dirname "$0")/../.."
version=$1 root=$PWD/.wine
home=$root/python$version
shift
sources=("$@" pyproject.toml setup.py MANIFEST.in README.md LICENSE)
install=(.venv/bin/pip install --quiet --no-compile --upgrade --only-binary=:all:
  --platform win_amd64 --python-version "$version" --target "$home/Lib/site-packages")

for program in wine micromamba; do
  command -v $program >/dev/null || { echo "make windows needs $program." >&2; exit 1; }
done
mkdir -p "$root"

cat >"$root/python" <<END
#!/usr/bin/env bash
# As conda would set them, for PyInstaller and openssl.
export WINEPATH="Z:$home/Library/bin" OPENSSL_CONF="Z:$home/Library/ssl/openssl.cnf"
exec "$PWD/tests/windows/wine" "$home/python.exe" "\$@"
END
cat >"$root/sim" <<END
#!/usr/bin/env bash
exec "$root/python" -P -c "import sys, simreplay.cli; sys.exit(simreplay.cli.main())" "\$@"
END
chmod +x "$root/python" "$root/sim"

# step STAMP INPUTS FUNCTION
step() {
  if [ "$(cat "$1" 2>/dev/null)" != "$2" ]; then
    echo "Windows: $3"
    $3
    echo "$2" >"$1"
  fi
}

set_up_wine() {
  tests/windows/wine winecfg -v win10 </dev/null >/dev/null 2>&1
}

install_python() {
  rm -rf "$home"
  micromamba create -qy -r "$root/mamba" -p "$home" --platform win-64 -c conda-forge "python=$version"
  rm -rf "${home:?}/lib" "${home:?}/bin" "$root/mamba" # to Wine, lib/ is the same name as Lib/
  rm -f "$home/DLLs/_wmi.pyd"                          # with it, `platform` aborts Wine 8
}

# Recordings cross only between like versions, so these are the ones that .venv has.
# pip judges markers by this machine, so what only Windows needs is named here.
libraries=$(.venv/bin/python - <<'END'
import tomllib
from importlib.metadata import version
from packaging.requirements import Requirement

with open("pyproject.toml", "rb") as file:
    settings = tomllib.load(file)
project = settings["project"]
for each in map(Requirement, project["dependencies"] + project["optional-dependencies"]["test"]):
    if not each.marker or each.marker.evaluate():
        print(f"{each.name}=={version(each.name)}")
print(*(each.partition(";")[0] for each in settings["build-system"]["requires"]), sep="\n")
print("colorama", "pefile", "pip", "pywin32-ctypes", sep="\n")
END
)

install_libraries() {
  rm -rf "$home/Lib/site-packages" "$home/.simreplay"
  "${install[@]}" --requirement <(echo "$libraries")
}

# It is built in a copy, which keeps its build/ so that C that has not changed is not compiled again.
install_simreplay() {
  mkdir -p "$home/source"
  (cd "$home/source" && rm -rf "${sources[@]}" dist ./*.egg-info)
  find "$home/source" -type f ! -name '*.pyd' -delete
  list_sources | tar -cT - | tar -xC "$home/source"
  (cd "$home/source" && SIMREPLAY_REQUIRE_C=1 "$root/python" -c \
    "from setuptools import build_meta; build_meta.build_wheel('dist')" >build.log 2>&1) ||
    { tail -40 "$home/source/build.log" >&2; exit 1; }
  "${install[@]}" --no-deps "$home"/source/dist/*.whl
}

list_sources() {
  find "${sources[@]}" -type f ! -name '*.pyc' ! -name '*.so' | sort
}

step "$root/.wine" win10 set_up_wine
step "$home/.python" "$version" install_python
step "$home/.libraries" "$libraries" install_libraries
cp tests/windows/wine_copy.py "$home/Lib/site-packages"
echo "import wine_copy" >"$home/Lib/site-packages/wine_copy.pth"
step "$home/.simreplay" "$(list_sources | xargs -d '\n' sha256sum)" install_simreplay
