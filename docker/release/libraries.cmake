# Builds Abseil and libcap from source, for a target that Debian has no
# packages for. Defines foster_libraries.
set(ABSL_PROPAGATE_CXX_STD ON)
get_directory_property(own_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-w;-ffunction-sections;-fdata-sections")
add_subdirectory(${FOSTER_ABSEIL_SOURCE} abseil EXCLUDE_FROM_ALL)

set(libcap ${FOSTER_LIBCAP_SOURCE}/libcap)
add_library(libcap STATIC ${libcap}/cap_alloc.c ${libcap}/cap_proc.c
            ${libcap}/cap_extint.c ${libcap}/cap_flag.c ${libcap}/cap_text.c)
target_include_directories(libcap SYSTEM PUBLIC ${libcap}/include ${libcap}/include/uapi)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${own_options}")

add_library(runtime STATIC docker/release/no_demangler.cc docker/release/small_heap.cc)

add_library(foster_libraries INTERFACE)
target_include_directories(foster_libraries SYSTEM INTERFACE ${FOSTER_ABSEIL_SOURCE})
target_link_libraries(foster_libraries INTERFACE libcap runtime
  absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref
  absl::statusor absl::strings absl::time)

# Debian's Abseil asks for libatomic with linker flags that zig does not take,
# and neither target needs it.
file(GLOB folders ${FOSTER_ABSEIL_SOURCE}/absl/*/CMakeLists.txt)
foreach(folder IN LISTS folders)
  get_filename_component(folder ${folder} DIRECTORY)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    list(FILTER libraries EXCLUDE REGEX "-Wl,|-latomic|NOTFOUND")
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
  endforeach()
endforeach()
