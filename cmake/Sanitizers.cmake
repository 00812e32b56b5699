# One build serves the tests and the fuzzers: it stops at the first fault, and counts the edges that it takes.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "REWRITE_SANITIZE needs clang: add -DCMAKE_CXX_COMPILER=clang++")
endif()

set(CMAKE_CXX_FLAGS_RELEASE -O0)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined)

# These check every use of a pointer, which slows the build, and ASan sees most of what they would.
add_compile_options(-fno-sanitize=alignment,function,null,object-size,pointer-overflow,vptr)

function(rewrite_sanitize_with targets)
  add_compile_options("$<$<IN_LIST:$<TARGET_PROPERTY:NAME>,${targets}>:${ARGN}>")
endfunction()

# Optimising doubles the time to build, so it is for the layers where fuzzers and tests spend theirs.
rewrite_sanitize_with("rewrite_engine;rewrite_loops;rewrite_dsl;rewrite_importers"
  -O1 -fsanitize-coverage=inline-8bit-counters,pc-table)
# The readers do arithmetic on a file's offsets, and compare its bytes with numbers that a fuzzer must learn.
rewrite_sanitize_with(rewrite_importers -fsanitize=alignment,pointer-overflow -fsanitize-coverage=trace-cmp)
