// The C++ runtime would link a demangler, a sixth of the binary, only to name
// the type of an uncaught exception. Without one it prints the mangled name.
#include <cstddef>

// NOLINTNEXTLINE(bugprone-reserved-identifier): it replaces the runtime's.
extern "C" char* __cxa_demangle(const char* /*name*/, char* /*buffer*/,
                                size_t* /*length*/, int* /*status*/) {
  return nullptr;
}
