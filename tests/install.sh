#!/usr/bin/env bash
# An install works after it is moved, and through links. Takes CMake, the build folder and its generator.
set -euo pipefail

cmake=$1 build=$2 generator=$3 source=$PWD
source tests/cli/harness.bash
program=$scratch/links/rewrite

"$cmake" --install "$build" --prefix "$scratch/first" >stdout
mv first "new plåce"
mkdir links
ln -s "../new plåce/bin/rewrite" links/rewrite
ln -s "../new plåce" links/prefix
lacks <(cat links/prefix/lib*/cmake/rewrite/* links/prefix/include/*) "$source"

# Only the moved rules have this pack.
echo 'rule moved: Relu(x) => Max(x, 0)' >links/prefix/share/rewrite/rules/moved.rules
exits 0 --rules moved --rules quant convnet.onnx
has stdout "new plåce/share/rewrite/rules/moved.rules:1"

cp -r "$source/examples/embed" project
"$cmake" -S project -B project/build -G "$generator" -DCMAKE_PREFIX_PATH="$scratch/links/prefix" >stdout
"$cmake" --build project/build
project/build/embed project/power.pbtxt power.onnx >stdout
has stdout "expand_power: 1"
exits 0 find 'Mul(_, _)' power.onnx --count
ends_with 3
exits 1 find 'Pow(_, _)' power.onnx

# The library has found the moved rules too, and no others.
rm links/prefix/share/rewrite/rules/simplify.rules
! project/build/embed project/power.pbtxt power.onnx 2>stderr || die "it found another simplify.rules"
has stderr "there is no rule file \`simplify\`"

nm --dynamic --defined-only --demangle links/prefix/lib*/libgraph_rewrite.so | cut -d' ' -f3- >exported
has exported "graph_rewrite::rewrite("
! grep -vE '^((typeinfo( name)?|vtable) for )?graph_rewrite::' exported || die "the library exports more than its interface"
