cmake_minimum_required(VERSION 3.18)
project(foster VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Container init that reaps, escalates a stop and says what hung")

option(FOSTER_TESTS "Build the tests" ON)
option(FOSTER_SANITIZE "Build with ASan and UBSan, and so not statically" OFF)
option(FOSTER_FUZZ "Build the libFuzzer target; it needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE MinSizeRel)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Designated initializers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # Guesses that differ with each compiler must not stop a user's build.
  add_compile_options(-Wno-error=dangling-reference -Wno-error=maybe-uninitialized
                      -Wno-error=array-bounds -Wno-error=deprecated-declarations)
endif()
if(FOSTER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FOSTER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# foster_libraries: Abseil and libcap, both static.
if(FOSTER_ABSEIL_SOURCE)
  include(docker/release/libraries.cmake)
else()
  # Debian's CMake files name only the shared Abseil.
  find_library(ABSEIL_STATUS libabsl_status.a REQUIRED)
  find_library(LIBCAP libcap.a REQUIRED)
  get_filename_component(abseil_directory ${ABSEIL_STATUS} DIRECTORY)
  file(GLOB abseil_archives ${abseil_directory}/libabsl_*.a)
  add_library(foster_libraries INTERFACE)
  target_link_libraries(foster_libraries INTERFACE
    -Wl,--start-group ${abseil_archives} -Wl,--end-group ${LIBCAP} -pthread)
endif()

set(product_options -fno-exceptions -fno-rtti -fno-threadsafe-statics)

# Parsing Abseil's headers costs more than most files do, so each layer compiles
# as one unit. The folders named after BELOW get a unit each, which keeps all
# cores busy. File-local names must therefore be unique within a unit.
function(add_layer name below)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/init/main\\.cc$")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP rest)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE apart ${name}/${folder}/*.cc)
    set_source_files_properties(${apart} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  add_library(foster_${name} STATIC ${sources})
  set_target_properties(foster_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(foster_${name} PRIVATE ${product_options})
  target_link_libraries(foster_${name} PUBLIC foster_${below})
endfunction()
add_layer(config libraries)
add_layer(reaper config explain job)
add_layer(init reaper control tools)

add_executable(foster init/main.cc)
target_compile_options(foster PRIVATE ${product_options})
target_compile_definitions(foster PRIVATE FOSTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(foster PRIVATE foster_init)
if(NOT FOSTER_SANITIZE)
  target_link_options(foster PRIVATE -static -Wl,--gc-sections)
endif()

install(TARGETS foster DESTINATION bin)
install(FILES docs/foster.1 DESTINATION share/man/man1)
install(FILES docs/completion.bash DESTINATION share/bash-completion/completions RENAME foster)
install(FILES LICENSE DESTINATION share/doc/foster RENAME copyright)
install(DIRECTORY docs/ DESTINATION share/doc/foster
        FILES_MATCHING PATTERN *.md PATTERN *.conf PATTERN *.sh)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The foster authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "One static binary that runs a command, owns all that descends from it,\nand ends all of it in bounded time.")
if(CMAKE_CROSSCOMPILING)
  string(REPLACE x86_64 amd64 debian_architecture ${CMAKE_SYSTEM_PROCESSOR})
  string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${debian_architecture})
else()
  set(CPACK_STRIP_FILES ON)
endif()
include(CPack)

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
