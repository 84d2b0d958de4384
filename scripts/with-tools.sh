#!/usr/bin/env bash
# Usage: scripts/with-tools.sh SET... -- COMMAND...
# Runs the command with the pinned tools of scripts/tools/SET.txt first on PATH.
# They are installed on first use, under NPUSMOKE_TOOLS_DIR or else the user's cache.
set -euo pipefail

lists=$(cd "$(dirname "$0")" && pwd)/tools
cache=${NPUSMOKE_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/npusmoke-dev}
conda=$(command -v micromamba || command -v mamba || command -v conda || true)

# column N LIST prints one column of a list.
column() {
	awk -v n="$1" '!/^#/ && $n != "" { print $n }' "$2"
}

install_with_conda() {
	local specs
	mapfile -t specs < <(column 1 "$1")
	"$conda" create --yes --quiet --prefix "$2" --override-channels --channel conda-forge "${specs[@]}"
}

install_without_conda() {
	local entry wheels=()
	mkdir -p "$2/bin"
	for entry in $(column 2 "$1"); do
		case $entry in
		pip:*) wheels+=("${entry#pip:}") ;;
		go:*) GOBIN=$2/bin go install "${entry#go:}" ;;
		path:*)
			if ! command -v "${entry#path:}" >/dev/null; then
				echo "$0: ${entry#path:} is missing. Put it on PATH, or install micromamba, which can fetch it." >&2
				exit 1
			fi
			;;
		esac
	done
	if ((${#wheels[@]})); then
		python3 -m venv "$2"
		"$2/bin/python" -m pip install --quiet "${wheels[@]}"
	fi
}

# An environment cannot be built elsewhere and moved into place, so a mark written last
# tells a whole one from an interrupted one. The lock keeps two installs apart.
install() (
	set -f
	exec 9>"$2.lock"
	flock 9
	[[ -e $2/.complete ]] && exit
	echo "Installing $(basename "$1" .txt) tools into $2" >&2
	rm -rf "$2"
	if [[ $conda ]]; then install_with_conda "$@"; else install_without_conda "$@"; fi >&2
	touch "$2/.complete"
)

mkdir -p "$cache"
cache=$(cd "$cache" && pwd)
tools=
while [[ ${1:?usage: $0 SET... -- COMMAND...} != -- ]]; do
	list=$lists/$1.txt
	prefix=$cache/$1-$(sha256sum <"$list" | cut -c1-12)
	install "$list" "$prefix"
	tools+=$prefix/bin:
	shift
done
shift
PATH=$tools$PATH exec "$@"
