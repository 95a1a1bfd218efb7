#include "reaper/spawn/exec_diagnosis.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

constexpr const char* kCrlfCause =
    "its #! line ends in CRLF (Windows line endings); convert the file with "
    "dos2unix, or check it out with eol=lf";

// The words of the #! line, if there is one.
std::vector<absl::string_view> InterpreterWords(absl::string_view bytes) {
  if (!absl::ConsumePrefix(&bytes, "#!")) return {};
  return absl::StrSplit(bytes.substr(0, bytes.find('\n')),
                        absl::ByAnyChar(" \t"), absl::SkipEmpty());
}

template <typename Struct>
Struct ReadStruct(absl::string_view bytes, uint64_t offset) {
  Struct value{};
  if (offset < bytes.size()) {
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  }
  return value;
}

template <typename Header, typename Segment>
std::string FindLoader(absl::string_view bytes) {
  const auto header = ReadStruct<Header>(bytes, 0);
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment =
        ReadStruct<Segment>(bytes, header.e_phoff + i * sizeof(Segment));
    if (segment.p_type == PT_INTERP && segment.p_offset < bytes.size()) {
      const absl::string_view rest = bytes.substr(segment.p_offset);
      return std::string(rest.substr(0, rest.find('\0')));
    }
  }
  return "";
}

// As `uname -m` spells it.
std::string MachineName(absl::string_view bytes) {
  uint16_t machine = ReadStruct<Elf32_Ehdr>(bytes, 0).e_machine;
  if (bytes[EI_DATA] == ELFDATA2MSB) machine = __builtin_bswap16(machine);
  switch (machine) {
    case EM_X86_64:
      return "x86_64";
    case EM_AARCH64:
      return "aarch64";
    case EM_386:
      return "i386";
    case EM_ARM:
      return "arm";
    case EM_RISCV:
      return "riscv";
    case EM_PPC64:
      return "ppc64";
    case EM_S390:
      return "s390x";
    default:
      return absl::StrCat("ELF machine ", machine);
  }
}

std::optional<std::string> DiagnoseElf(const std::string& path, int error) {
  const std::string bytes = ReadFile(path, 64 << 10).value_or("");
  if (bytes.size() < sizeof(Elf32_Ehdr))
    return "it is cut short; copy it again";
  utsname host{};
  uname(&host);
  if (error == ENOEXEC) {
    const std::string machine = MachineName(bytes);
    if (machine == host.machine) return "it is damaged, or not a program";
    return absl::StrCat("wrong architecture: it is built for ", machine,
                        " and this machine is ", host.machine,
                        "; build or pull it for this platform");
  }
  const std::string loader = bytes[EI_CLASS] == ELFCLASS64
                                 ? FindLoader<Elf64_Ehdr, Elf64_Phdr>(bytes)
                                 : FindLoader<Elf32_Ehdr, Elf32_Phdr>(bytes);
  if (loader.empty() || access(loader.c_str(), F_OK) == 0) return std::nullopt;
  return absl::StrCat("its ELF loader ", Quoted(loader),
                      " is missing; install the C library that it was built "
                      "for, or link it statically");
}

std::optional<std::string> DiagnoseAccess(const std::string& path,
                                          mode_t mode) {
  if (S_ISDIR(mode)) return "it is a directory";
  if (mode == 0) return "this user may not search a directory above it";
  if (!S_ISREG(mode)) return "it is not a regular file";
  if ((mode & 0111) == 0) return "it has no execute bit; chmod +x it";
  struct statvfs mount {};
  if (statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    return "its filesystem is mounted noexec";
  }
  if (access(path.c_str(), X_OK) == 0) return std::nullopt;
  return absl::StrCat("user ", geteuid(), " has no execute permission on it");
}

// What is wrong with the file itself, as against its interpreter.
std::optional<std::string> DiagnoseFile(const std::string& path,
                                        const ProgramHead& head, int error) {
  if (error == EACCES) return DiagnoseAccess(path, head.mode);
  if (error == EPERM &&
      getxattr(path.c_str(), "security.capability", nullptr, 0) > 0) {
    return "it has file capabilities that the job may not have (getcap lists "
           "them); allow them with --capabilities and in the container, or "
           "remove them with setcap -r";
  }
  if (error != ENOENT && error != ENOEXEC) return std::nullopt;
  if (absl::StartsWith(head.bytes(), ELFMAG)) return DiagnoseElf(path, error);
  if (absl::StartsWith(head.bytes(), "\xef\xbb\xbf")) {
    return "a byte order mark comes before its #! line; save it without a BOM";
  }
  if (!InterpreterWords(head.bytes()).empty()) return std::nullopt;
  return "it is not a Linux program, and has no #! line";
}

}  // namespace

std::optional<ProgramHead> ReadProgramHead(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
    return std::nullopt;
  }
  ProgramHead head = {.mode = file.st_mode};
  if (S_ISREG(file.st_mode)) {
    head.size = std::max<ssize_t>(
        read(Open(path, O_RDONLY).get(), head.buffer, sizeof head.buffer), 0);
  }
  return head;
}

bool IsScriptWithoutInterpreter(const ProgramHead& head) {
  return !absl::StrContains(head.bytes(), '\0') &&
         !absl::StartsWith(head.bytes(), "#!") &&
         !absl::StartsWith(head.bytes(), "\xef\xbb\xbf") &&
         !absl::StartsWith(head.bytes(), ELFMAG);
}

std::optional<std::string> DiagnoseBeforeExec(const ProgramHead& head) {
  const std::vector<absl::string_view> words = InterpreterWords(head.bytes());
  if (words.size() == 2 && absl::EndsWith(words[0], "/env") &&
      !absl::StartsWith(words[1], "-") && absl::EndsWith(words[1], "\r")) {
    return kCrlfCause;
  }
  return std::nullopt;
}

std::string DiagnoseExec(const std::string& path, const ProgramHead& head,
                         int error) {
  if (auto cause = DiagnoseFile(path, head, error)) return *cause;
  const std::vector<absl::string_view> words = InterpreterWords(head.bytes());
  if (words.empty()) return strerror(error);
  if (absl::EndsWith(words[0], "\r")) return kCrlfCause;
  const std::string interpreter(words[0]);
  const std::string subject = "its interpreter " + Quoted(interpreter);
  const std::optional<ProgramHead> inner = ReadProgramHead(interpreter);
  if (!inner) return subject + " is missing; install it, or change the #! line";
  const auto cause = DiagnoseFile(interpreter, *inner, error);
  return cause ? absl::StrCat(subject, " cannot run: ", *cause)
               : strerror(error);
}

std::string DiagnoseMissing(const std::string& path) {
  const std::string target = ReadLink(path);
  if (target.empty()) return "no such file";
  return absl::StrCat("it is a link to ", Quoted(target), ", which is missing");
}

}  // namespace foster
