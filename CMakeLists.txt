cmake_minimum_required(VERSION 3.21)
project(foster VERSION 0.4.0 LANGUAGES C CXX
        DESCRIPTION "Container init that reaps, escalates a stop and says what hung")

option(FOSTER_STATIC "Link statically, so that the binary runs in any image" ON)
option(FOSTER_WERROR "Treat warnings as errors" OFF)
option(FOSTER_TESTS "Build the tests" ON)
option(FOSTER_SANITIZE "Build with ASan and UBSan, which need a shared C library" OFF)
option(FOSTER_FUZZ "Build the libFuzzer target; it needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE MinSizeRel)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Each of these defines the absl:: targets and foster::libcap, and names
# what is linked in.
include(cmake/contents.cmake)
if(FOSTER_RELEASE_SOURCES)
  include(docker/release/libraries.cmake)
else()
  include(cmake/system_libraries.cmake)
endif()

# Designated initializers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra $<$<BOOL:${FOSTER_WERROR}>:-Werror>
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # Guesses that differ with each compiler must not stop a user's build.
  add_compile_options(-Wno-error=dangling-reference -Wno-error=maybe-uninitialized
                      -Wno-error=array-bounds -Wno-error=deprecated-declarations)
endif()
if(FOSTER_SANITIZE)
  # The vptr check needs RTTI, which foster's classes are built without.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr
                      -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FOSTER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(${PROJECT_SOURCE_DIR})

set(product_options -fno-exceptions -fno-rtti -fno-threadsafe-statics
                    -fPIE -fstack-protector-strong)

# Parsing Abseil's headers costs more than most files do, so each library
# compiles as one unit. File-local names must therefore be unique within it.
function(add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "FOLDERS;USES")
  list(TRANSFORM part_FOLDERS APPEND "/*.cc")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${part_FOLDERS})
  add_library(foster_${name} STATIC ${sources})
  set_target_properties(foster_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(foster_${name} PRIVATE ${product_options})
  target_link_libraries(foster_${name} PUBLIC ${part_USES})
endfunction()

add_part(config FOLDERS config USES foster::libcap
  absl::algorithm_container absl::cleanup absl::flat_hash_map absl::flat_hash_set
  absl::function_ref absl::span absl::status absl::statusor absl::strings absl::time)
add_part(reaper FOLDERS reaper USES foster_config)
add_part(supervisor FOLDERS init/supervisor USES foster_reaper)
add_part(explain FOLDERS init/explain USES foster_reaper)
add_part(control FOLDERS init/control USES foster_supervisor)
add_part(tools FOLDERS init/tools init/repeat USES foster_control foster_explain)

# Only these files put the parts together.
add_library(foster_init STATIC init/init.cc init/invocation.cc)
set_target_properties(foster_init PROPERTIES UNITY_BUILD ON)
target_compile_options(foster_init PRIVATE ${product_options})
target_link_libraries(foster_init PUBLIC foster_tools)

add_executable(foster init/main.cc init/version.cc)
target_compile_options(foster PRIVATE ${product_options})
target_link_libraries(foster PRIVATE foster_init)
if(FOSTER_RELEASE_SOURCES)
  link_for_release(foster)
elseif(FOSTER_STATIC AND NOT FOSTER_SANITIZE)
  target_link_options(foster PRIVATE -static-pie LINKER:--gc-sections,--build-id)
else()
  target_link_options(foster PRIVATE -pie LINKER:--gc-sections)
endif()

write_contents()
include(cmake/packaging.cmake)

if(FOSTER_TESTS)
  find_package(GTest CONFIG QUIET)
  find_path(JSONCPP_INCLUDE json/value.h PATH_SUFFIXES jsoncpp)
  find_library(JSONCPP jsoncpp)
  if(TARGET GTest::gmock_main AND JSONCPP_INCLUDE)
    enable_testing()
    add_subdirectory(tests)
  else()
    message(NOTICE "No tests: they need libgtest-dev, libgmock-dev and libjsoncpp-dev")
  endif()
endif()
