// What this binary is, and what is in it.
#include <elf.h>

#include "init/tools/commands.h"

namespace foster {
namespace {

#define PACKAGE_JSON                               \
  R"({"name":"foster","version":")" FOSTER_VERSION \
  R"(","license":"MIT","purl":"pkg:generic/foster@)" FOSTER_VERSION R"("})"

// Scanners and systemd-coredump read this: systemd.io/ELF_PACKAGE_METADATA.
struct PackageNote {
  Elf64_Nhdr header = {sizeof owner, sizeof json, 0xcafe1a7e};
  char owner[4] = "FDO";
  char json[(sizeof PACKAGE_JSON + 3) / 4 * 4] = PACKAGE_JSON;
};
[[gnu::used, gnu::section(".note.package"),
  gnu::aligned(4)]] constexpr PackageNote kPackageNote;

}  // namespace

std::string VersionText(bool libraries) {
  return libraries ? "foster " FOSTER_VERSION "\n" FOSTER_COMPONENTS
                   : "foster " FOSTER_VERSION "\n";
}

}  // namespace foster
