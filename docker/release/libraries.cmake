# The release's libraries, built from source for musl, and how it is linked.
# build.sh sets FOSTER_RELEASE_SOURCES to a folder that holds abseil/, libcap/,
# and zig/ (zig's library folder), and FOSTER_MUSL to the folder of the C library.
# Its other variables name the versions of zig and of the distribution.
set(sources ${FOSTER_RELEASE_SOURCES})
add_compile_options(-flto -fno-exceptions -fomit-frame-pointer
  # Nothing unwinds, so there are no tables for it.
  -fno-unwind-tables -fno-asynchronous-unwind-tables
  # zig turns a plain -Oz into -Os.
  "SHELL:-Xclang -Oz"
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
  "SHELL:-include ${CMAKE_CURRENT_LIST_DIR}/hardening.h")
# Abseil needs the large-file names.
add_compile_definitions(_LARGEFILE64_SOURCE)
# All C++ in the binary is compiled here, so it can use libc++'s newer ABI, in
# which a std::function takes less code.
add_compile_options(-U_LIBCPP_ABI_VERSION -D_LIBCPP_ABI_VERSION=2)
set(library_options -w -fno-rtti -fno-threadsafe-statics -fPIE -fstack-protector-strong)

add_notice(Abseil ${sources}/abseil/AUTHORS ${sources}/abseil/LICENSE)
add_notice(libcap ${sources}/libcap/debian/copyright ${sources}/libcap/License)
add_notice(musl ${sources}/zig/libc/musl/COPYRIGHT)
add_notice("LLVM's libc++" ${sources}/zig/libcxx/LICENSE.TXT)
add_notice("LLVM's libc++abi" ${sources}/zig/libcxxabi/LICENSE.TXT)
add_notice("zig's runtime" ${sources}/zig.LICENSE)

# The distribution's patches decide which vulnerabilities these two have, so they
# are named as its source packages.
function(add_source_package name licence)
  file(STRINGS ${sources}/${name}/debian/changelog heading LIMIT_COUNT 1)
  string(REGEX MATCH "^([^ ]+) .([^)]+)" heading "${heading}")
  add_component(${name} ${CMAKE_MATCH_2} ${licence} PURL
    "pkg:deb/${FOSTER_DISTRO}/${CMAKE_MATCH_1}@${CMAKE_MATCH_2}?arch=source&distro=${FOSTER_DISTRO}-${FOSTER_DISTRO_VERSION}")
  set(components_json "${components_json}" PARENT_SCOPE)
  set(components_text "${components_text}" PARENT_SCOPE)
endfunction()
add_source_package(abseil Apache-2.0)
add_source_package(libcap "BSD-3-Clause OR GPL-2.0-only")
file(READ ${sources}/zig/libc/musl/src/internal/version.h musl_version)
string(REGEX MATCH "[0-9.]+" musl_version "${musl_version}")
add_component(musl ${musl_version} MIT CPE musl-libc:musl)
file(STRINGS ${sources}/zig/libcxx/include/__config libcxx_version REGEX "define _LIBCPP_VERSION ")
string(REGEX REPLACE ".* (..)0(.)0?(..?)$" "\\1.\\2.\\3" libcxx_version "${libcxx_version}")
add_component(libc++ ${libcxx_version} "Apache-2.0 WITH LLVM-exception")
add_component(zig ${FOSTER_ZIG_VERSION} MIT)

set(libcap cap_alloc.c cap_proc.c cap_extint.c cap_flag.c cap_text.c)
list(TRANSFORM libcap PREPEND ${sources}/libcap/libcap/)
add_library(libcap STATIC ${libcap})
add_library(foster::libcap ALIAS libcap)
target_compile_options(libcap PRIVATE ${library_options})
target_include_directories(libcap SYSTEM PUBLIC
  ${sources}/libcap/libcap/include ${sources}/libcap/libcap/include/uapi)

# zig would build all of libc++, with exceptions, and so link in an unwinder and
# a demangler that nothing uses. These are the parts that foster needs, in the
# library's configuration without exceptions. If the link misses a symbol of
# std::, add its file here.
set(libcxx algorithm chrono functional hash memory new new_handler new_helpers optional
           string thread variant vector verbose_abort)
list(TRANSFORM libcxx REPLACE ".+" "${sources}/zig/libcxx/src/\\0.cpp")
set(libcxxabi abort_message cxa_virtual)
list(TRANSFORM libcxxabi REPLACE ".+" "${sources}/zig/libcxxabi/src/\\0.cpp")
add_library(libcxx STATIC ${libcxx} ${libcxxabi})
set_target_properties(libcxx PROPERTIES CXX_STANDARD 23 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# It sets a macro before it includes any header.
set_source_files_properties(${sources}/zig/libcxx/src/memory.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(libcxx PRIVATE ${library_options})
target_compile_definitions(libcxx PRIVATE _LIBCPP_BUILDING_LIBRARY _LIBCXXABI_BUILDING_LIBRARY)
target_include_directories(libcxx PRIVATE ${sources}/zig/libcxx/src)

set(ABSL_PROPAGATE_CXX_STD ON)
add_subdirectory(${sources}/abseil abseil EXCLUDE_FROM_ALL)
include_directories(SYSTEM ${sources}/abseil)
get_directory_property(abseil_version DIRECTORY ${sources}/abseil DEFINITION absl_VERSION)
get_directory_property(folders DIRECTORY ${sources}/abseil/absl SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    # Abseil asks for libatomic and librt, which musl does not need.
    get_property(libraries TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(FILTER libraries INCLUDE REGEX "absl::")
    set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS ${library_options})
  endforeach()
endforeach()
# In this version the files of each of these targets can be compiled as one.
if(abseil_version EQUAL 20220623)
  set_target_properties(absl_base absl_cord absl_cord_internal absl_debugging_internal
    absl_status absl_str_format_internal absl_strings absl_strings_internal
    absl_synchronization absl_time absl_time_zone
    PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set(clashing strings/numbers.cc time/time.cc time/internal/cctz/src/time_zone_posix.cc)
  list(TRANSFORM clashing PREPEND ${sources}/abseil/absl/)
  set_source_files_properties(${clashing} TARGET_DIRECTORY absl_strings absl_time
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

function(link_for_release program)
  target_sources(${program} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/small_heap.cc)
  set(musl rcrt1.o libc.a libzigc.a libcompiler_rt.a)
  list(TRANSFORM musl PREPEND ${FOSTER_MUSL}/)
  target_link_libraries(${program} PRIVATE libcxx ${musl})
  set(order ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/start_path.txt)
  set_target_properties(${program} PROPERTIES LINK_DEPENDS ${order})
  target_link_options(${program} PRIVATE
    -static -pie --no-dynamic-linker "SHELL:-z text" "SHELL:-z pack-relative-relocs"
    # A static musl never protects the RELRO segment, so it only costs a mapping.
    "SHELL:-z norelro"
    --gc-sections --icf=all -O2 --hash-style=gnu --build-id=sha1
    # Names that the program no longer has are ignored.
    --symbol-ordering-file=${order} --no-warn-symbol-ordering
    # start_path.py finds the functions of the stripped binary in this map.
    --Map=${program}.map --no-demangle
    $<$<NOT:$<BOOL:${FOSTER_KEEP_SYMBOLS}>>:--strip-all>)
endfunction()

# zig's driver passes few of those options on, so its linker is called directly.
set(CMAKE_CXX_LINK_EXECUTABLE
    "\"${CMAKE_LINKER}\" <LINK_FLAGS> <OBJECTS> <LINK_LIBRARIES> -o <TARGET>")
