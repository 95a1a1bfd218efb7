# Abseil and libcap, as the system has installed them.
find_package(absl CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libcap REQUIRED IMPORTED_TARGET libcap)
if(NOT FOSTER_STATIC)
  add_library(foster::libcap ALIAS PkgConfig::libcap)
  return()
endif()

find_library(LIBCAP_ARCHIVE libcap.a HINTS ${libcap_LIBDIR} REQUIRED)
add_library(foster::libcap STATIC IMPORTED)
set_target_properties(foster::libcap PROPERTIES IMPORTED_LOCATION ${LIBCAP_ARCHIVE})
target_include_directories(foster::libcap INTERFACE ${libcap_INCLUDE_DIRS})

# Debian installs Abseil's archives, but its CMake files name only the shared
# libraries beside them. So each target is pointed at its archive.
set(CMAKE_SKIP_RPATH ON)
get_directory_property(abseil_targets IMPORTED_TARGETS)
list(FILTER abseil_targets INCLUDE REGEX "^absl::")
foreach(target IN LISTS abseil_targets)
  get_property(configurations TARGET ${target} PROPERTY IMPORTED_CONFIGURATIONS)
  foreach(configuration IN LISTS configurations)
    get_target_property(library ${target} IMPORTED_LOCATION_${configuration})
    string(REGEX REPLACE "\\.so[.0-9]*$" .a archive ${library})
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_${configuration} ${archive})
  endforeach()
endforeach()

# Debian's copyright files refer to the full texts in common-licenses.
set(doc /usr/share/doc)
set(texts /usr/share/common-licenses)
if(EXISTS ${doc}/libabsl-dev/copyright AND EXISTS ${doc}/libcap-dev/copyright)
  add_notice(Abseil ${doc}/libabsl-dev/copyright ${texts}/Apache-2.0)
  add_notice(libcap ${doc}/libcap-dev/copyright)
  add_notice("GNU C Library" ${doc}/libc6/copyright ${texts}/LGPL-2.1)
  add_notice("libstdc++ and libgcc" ${doc}/libstdc++6/copyright ${texts}/GPL-3)
else()
  message(STATUS "NOTICES lacks the licences of the static libraries; see docs/install.md")
endif()
