# shellcheck shell=bash
# Installs what is missing, from Debian's packages or else from conda-forge. Sourced by the other scripts.

data_folder=${XDG_DATA_HOME:-$HOME/.local/share}/cushrink

# Runs a command as root, if that takes no password or a terminal is there to ask for one.
as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null && { sudo -n true 2>/dev/null || [ -t 0 ]; }; then
    sudo "$@"
  else
    return 1
  fi
}

# debian_install PACKAGE...: succeeds if all are installed afterwards.
debian_install() {
  command -v dpkg-query >/dev/null || return 1
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install NAME PACKAGE...: makes the environment $data_folder/NAME, unless it has these packages already.
conda_install() {
  local prefix=$data_folder/$1 installer
  shift
  [ "$(cat "$prefix/cushrink-packages" 2>/dev/null)" = "$*" ] && return
  installer=$(command -v micromamba mamba conda | head -n 1)
  [ -n "$installer" ] || return 1
  echo "Installing $* from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  "$installer" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null &&
    echo "$*" >"$prefix/cushrink-packages"
}
