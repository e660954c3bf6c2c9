#!/bin/sh
# Makes .venv with the pinned packages. PYTHON names the interpreter, if it is not found by itself.
set -eu

fail() {
    echo "Error: $1" >&2
    exit 1
}

platform="$(uname -s) $(uname -m)"
case "$platform" in
"Linux x86_64" | "Linux aarch64")
    getconf GNU_LIBC_VERSION >/dev/null 2>&1 ||
        fail "DGL and torch have no wheels for Linux without glibc, such as Alpine. Use Debian or Ubuntu."
    ;;
"Darwin arm64") ;;
*) fail "DGL 1.1.3 and torch do not both have a wheel for $platform. Use Linux (on Windows, WSL) or Apple silicon." ;;
esac

is_311() {
    "$1" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' 2>/dev/null
}

find_python() {
    for candidate in .venv/bin/python python3.11 python3 python; do
        if is_311 "$candidate"; then
            echo "$candidate"
            return
        fi
    done
    if command -v uv >/dev/null; then
        uv python find --no-project 3.11 2>/dev/null || { uv python install 3.11 >&2 && uv python find --no-project 3.11; }
    fi
}

python="${PYTHON:-$(find_python || true)}"
is_311 "$python" || fail "Python 3.11 is needed, since DGL works on no newer one. Install it from python.org, or \
install uv, which fetches it. If you have it, run: make PYTHON=/path/to/python3.11"

if ! { is_311 .venv/bin/python && [ -x .venv/bin/pip ]; }; then
    [ "$python" != .venv/bin/python ] || python="$("$python" -c 'import sys; print(sys._base_executable)')"
    "$python" -m venv --clear .venv || fail "$python can't make a virtual environment. On Debian, install python3.11-venv."
fi
echo "Installing the pinned packages into .venv. This takes a few minutes the first time." >&2
.venv/bin/python -m pip install --quiet --only-binary dgl,torch --constraint constraints.txt --editable '.[dev]'
