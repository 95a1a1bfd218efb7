include(GoogleTest)

# Tests wait far more than they compute, so the build is what should be quick.
add_compile_options(-O0)

add_executable(victim fixtures/victim.cc)
target_link_libraries(victim PRIVATE foster_config)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support SYSTEM PUBLIC ${JSONCPP_INCLUDE})
target_compile_definitions(test_support PUBLIC
  FOSTER_BINARY="$<TARGET_FILE:foster>" VICTIM_BINARY="$<TARGET_FILE:victim>"
  SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}" BUILD_DIRECTORY="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC foster_init GTest::gmock_main ${JSONCPP})
add_dependencies(test_support foster victim)

# One program for each folder.
function(add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*_test.cc)
  add_executable(${name}_test ${ARGN} ${sources})
  target_link_libraries(${name}_test PRIVATE test_support)
endfunction()

function(register name prefix label)
  gtest_discover_tests(${name}_test TEST_PREFIX "${prefix}/" NO_PRETTY_VALUES
    DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label} TIMEOUT 300 ${ARGN})
endfunction()

add_suite(e2e)
register(e2e e2e e2e)
foreach(error ENOSYS EPERM)
  register(e2e ${error} seccomp ENVIRONMENT FOSTER_TEST_SECCOMP=${error})
endforeach()

add_suite(hard)
register(hard hard hard)

add_suite(container)
register(container container container RUN_SERIAL TRUE)

add_suite(stress EXCLUDE_FROM_ALL)

add_executable(probe EXCLUDE_FROM_ALL bench/probe.cc)
target_link_options(probe PRIVATE -static)
add_executable(bench EXCLUDE_FROM_ALL bench/bench.cc bench/subject.cc)
target_compile_definitions(bench PRIVATE PROBE_BINARY="$<TARGET_FILE:probe>")
target_link_libraries(bench PRIVATE test_support)
add_dependencies(bench probe)

add_suite(unit)
target_sources(unit_test PRIVATE fuzz/targets.cc)
register(unit unit unit)

if(FOSTER_FUZZ)
  add_executable(fuzzer fuzz/fuzzer.cc fuzz/targets.cc)
  target_link_libraries(fuzzer PRIVATE foster_init -fsanitize=fuzzer)
endif()
