#!/bin/sh
# Installs those of the tests' system programs that are missing, with apt or Homebrew.
set -eu

debian="" brew=""
need() { # program, Debian's packages, Homebrew's if it has any
    command -v "$1" >/dev/null || { debian="$debian $2"; brew="$brew ${3:-}"; }
}
need iverilog iverilog icarus-verilog
need verilator verilator verilator
need ghdl ghdl ghdl
need yosys yosys yosys
need icebox_vlog fpga-icestorm icestorm
need chromium "chromium fonts-dejavu-core"
[ -n "$debian" ] || exit 0

if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
    echo "Installing for the tests:$debian"
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends $debian >/dev/null
elif command -v brew >/dev/null; then
    [ -z "$(echo $brew)" ] || brew install $brew
else
    echo "The tests need these programs, as Debian names them:$debian" >&2
    exit 1
fi
