// Which argument of a process is shown, and that no other is.
#include <gmock/gmock.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "init/explain/proc/task_text.h"

namespace foster {
namespace {

// A bar stands for the NUL between two arguments. Every name with a dot or a
// slash is a file, but for those that say otherwise, and so is "secret".
std::string TitleOf(absl::string_view arguments, absl::string_view comm = "x") {
  return FindTitle(comm, absl::StrReplaceAll(arguments, {{"|", {"\0", 1}}}),
                   [](absl::string_view path) {
                     if (absl::StrContains(path, "bin/") || path == "artisan")
                       return FileKind::kExecutable;
                     const bool exists =
                         path == "secret" ||
                         (path.find_first_of("./") != path.npos &&
                          path.find_first_of("( ") == path.npos &&
                          !absl::StrContains(path, "missing"));
                     return exists ? FileKind::kPlain : FileKind::kNone;
                   });
}

TEST(Titles, NameTheScriptTheModuleOrTheMainClass) {
  for (const auto& [arguments, title] :
       std::vector<std::pair<const char*, const char*>>{
           {"/usr/bin/python3.12|-u|-W|ignore|/app/manage.py|secret|",
            "manage.py"},
           {"python|-Xdev|-um|pytest|secret", "pytest"},
           {"python|-mhttp.server|secret", "http.server"},
           {"node|--max-old-space-size=64|-r|hook.js|--import|tsx|server.js|"
            "secret",
            "server.js"},
           {"node|--expose-gc|node_modules/.bin/jest|secret", "jest"},
           {"bash|--noprofile|--norc|-eo|pipefail|step.sh|secret", "step.sh"},
           {"perl|-w|-I|lib|t/basic.t|secret", "basic.t"},
           {"ruby3.1|-Itest|bin/rake|secret", "rake"},
           {"php8.2|-d|memory_limit=1G|artisan|secret", "artisan"},
           {"java|-Dkey=secret|-cp|a.jar:b.jar|com.example.Main|secret",
            "com.example.Main"},
           {"java|--add-opens|a/b=c|-jar|/srv/app.jar|secret", "app.jar"},
           {"postgres: app db [local] TRUNCATE waiting|||",
            "postgres: TRUNCATE waiting"},
           {"nginx: master process nginx secret", "nginx: master process"},
           {"sidekiq 7.1 secret", "sidekiq"}}) {
    EXPECT_EQ(TitleOf(arguments), title) << arguments;
  }
}

TEST(Titles, AreLeftOutWhereAnArgumentCouldBeASecret) {
  for (const char* arguments : {"mysql|-p|secret",
                                "python|-c|secret|secret",
                                "python|-Ic|secret",
                                "python|-|secret",
                                "sh|-ec|secret|secret",
                                "sh|-s|secret",
                                "bash|-oc|pipefail|secret",
                                "perl|-lane|secret",
                                "perl|-esecret|secret",
                                "node|--eval=1|secret",
                                "node|-p|secret",
                                "perl|-CI|-e|login(1)|secret.pl",
                                "perl|-i.rpm|-pe|s/a/b/ if 1|secret",
                                "ruby|-KE|-e|secret",
                                "php|--process-begin|system(\"/secret\");",
                                "python|missing.py|secret.py",
                                "python|-u|missing.py|-m|secret",
                                "python|-cpass|-m|secret",
                                "java|-jar|missing.jar|Secret",
                                "backup: database secret",
                                "worker: GET example.com/reset/secret",
                                "secret worker",
                                "php|-r|secret",
                                "php|--|secret",
                                "java|@arguments|secret",
                                "java|@/etc/arguments|secret",
                                "sshd: secret@pts/0",
                                "/opt/a secret/run",
                                "python",
                                "python|-m",
                                "",
                                "|"}) {
    EXPECT_EQ(TitleOf(arguments), "") << arguments;
  }
}

TEST(Titles, AreLeftOutWhereTheNameSaysAsMuch) {
  EXPECT_EQ(TitleOf("/bin/sh|./a-rather-long-name.sh", "a-rather-long-n"), "");
  EXPECT_EQ(TitleOf("npm run test", "npm run test"), "");
}

TEST(Titles, HaveALimit) {
  EXPECT_EQ(TitleOf("sh|./" + std::string(5000, 'a')).size(), kLongestTitle);
}

}  // namespace
}  // namespace foster
