include(GoogleTest)

# Tests wait far more than they compute, so the build is what should be quick.
add_compile_options(-O0)
# Most of a test file's cost is the templates that it shares with the others.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 8)
endif()

add_executable(victim fixtures/victim.cc)
target_link_libraries(victim PRIVATE foster_config)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support SYSTEM PUBLIC ${JSONCPP_INCLUDE})
target_compile_definitions(test_support PUBLIC
  FOSTER_BINARY="$<TARGET_FILE:foster>" VICTIM_BINARY="$<TARGET_FILE:victim>"
  SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}" BUILD_DIRECTORY="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC foster_init GTest::gmock_main ${JSONCPP}
  absl::random_random absl::str_format)
target_precompile_headers(test_support PRIVATE
  <gmock/gmock.h> <json/value.h> <filesystem> <absl/status/statusor.h>
  <absl/strings/str_cat.h> <absl/strings/str_split.h> <absl/time/time.h>)
add_dependencies(test_support foster victim)

# One program for each folder.
function(add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_test ${ARGN} ${sources})
  target_link_libraries(${name}_test PRIVATE test_support)
  target_precompile_headers(${name}_test REUSE_FROM test_support)
endfunction()

# Further arguments are properties of its tests.
function(register name)
  gtest_discover_tests(${name}_test TEST_PREFIX "${name}/" NO_PRETTY_VALUES
    DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name} TIMEOUT 300 ${ARGN})
endfunction()

add_suite(unit)
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*_targets.cc)
target_sources(unit_test PRIVATE ${fuzz_targets})
register(unit)

add_suite(e2e)
register(e2e)
# Of the calls that old kernels and old Docker refuse, foster uses only
# close_range. These are the tests that depend on what it closes.
foreach(error ENOSYS EPERM)
  gtest_discover_tests(e2e_test TEST_PREFIX "${error}/" NO_PRETTY_VALUES
    TEST_FILTER "*Descriptors*:*MasterIsLeaked*:*InheritedChildren*:*EchoFromTheMainJob*"
    DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS seccomp TIMEOUT 300 ENVIRONMENT FOSTER_TEST_SECCOMP=${error})
endforeach()

add_suite(hard)
register(hard)

add_custom_target(quick_suites DEPENDS unit_test e2e_test hard_test)

add_suite(programs)
register(programs)

add_suite(container)
register(container PROCESSORS 2)

# Each guest boots once, first of all, and the suite judges what it wrote down.
add_suite(guest)
register(guest FIXTURES_REQUIRED guests)
foreach(machine x86_64 aarch64)
  add_test(NAME guest/Boot.${machine} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guest/boot.sh
           ${PROJECT_BINARY_DIR}/guest ${machine} $<TARGET_FILE:foster>)
  set_tests_properties(guest/Boot.${machine} PROPERTIES
    LABELS guest FIXTURES_SETUP guests COST 1000 TIMEOUT 1500 SKIP_RETURN_CODE 77)
endforeach()

add_suite(stress EXCLUDE_FROM_ALL)

add_executable(probe EXCLUDE_FROM_ALL bench/probe.cc)
target_link_options(probe PRIVATE -static)
# One program for each table of the benchmark.
add_library(bench_support STATIC EXCLUDE_FROM_ALL bench/subject.cc)
target_compile_definitions(bench_support PUBLIC PROBE_BINARY="$<TARGET_FILE:probe>")
target_link_libraries(bench_support PUBLIC test_support)
add_dependencies(bench_support probe)
file(GLOB benches CONFIGURE_DEPENDS bench/*_bench.cc)
foreach(source IN LISTS benches)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE bench_support)
endforeach()

if(FOSTER_FUZZ)
  add_executable(fuzzer fuzz/fuzzer.cc ${fuzz_targets})
  target_link_libraries(fuzzer PRIVATE foster_init -fsanitize=fuzzer)
else()
  # Only so that lint sees them.
  add_library(linted_only OBJECT EXCLUDE_FROM_ALL fuzz/fuzzer.cc ../docker/release/small_heap.cc)
endif()
