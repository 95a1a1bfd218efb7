#include "tests/support/situations.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "config/text/words.h"
#include "tests/support/host.h"

namespace foster {
namespace {

std::string Finishes(const std::string& request) {
  return request + " | grep finished";
}

Server PhpFpm() {
  const std::string request =
      "REQUEST_METHOD=GET SCRIPT_FILENAME=$PWD/app.php "
      "cgi-fcgi -bind -connect php.sock";
  return {.start = "/usr/sbin/php-fpm?* -nR -p \"$PWD\" -y php-fpm.conf",
          .ask = request,
          .work = Finishes("QUERY_STRING=work " + request),
          .saved = "test ! -e php.sock",
          .stop_signal = "QUIT"};
}

// TERM is its smart shutdown, which lets an open transaction commit.
Server Postgres() {
  const std::string tools = "$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)/";
  const std::string as_nobody =
      "setpriv --reuid 65534 --regid 65534 --clear-groups " + tools;
  const std::string psql = tools + "psql -Xt -h \"$PWD\" -U nobody postgres ";
  return {.prepare = as_nobody + "initdb --no-sync data",
          .start = as_nobody +
                   "postgres -D data --config-file=\"$PWD/postgresql.conf\"",
          .ask = psql + "-c 'show app.edition'",
          .work = psql +
                  "-c begin -c 'create table work ()' -c '\\! sh hold.sh' "
                  "-c commit | grep COMMIT",
          .saved = tools + "pg_controldata data | grep 'state: *shut down$'"};
}

Server NpmStart() {
  Server server = Node();
  server.start = "npm start";
  return server;
}

Server Jvm() {
  return {.start = "java -XX:-UsePerfData -XX:TieredStopAtLevel=1 Server.java",
          .ask = HttpGet("/"),
          .work = Finishes(HttpGet("/work")),
          .saved = "test -e saved"};
}

Server Wrapped(Server server) {
  server.start = "sh wrapper.sh " + server.start;
  return server;
}

// An entrypoint that runs `prelude`, and then becomes the server.
Server After(const std::string& prelude, Server server) {
  server.start =
      absl::StrCat("bash -c '", prelude, "\nexec \"$@\"' - ", server.start);
  return server;
}

// The wrapper would die of the reload, so an orderly end is right there too.
void AddStopAndReload(const std::string& name, const Server& server,
                      const std::string& reload, Sequel sequel,
                      std::vector<Situation>& all) {
  const std::string wrapped = name + " behind a wrapper";
  all.push_back({name, server, server.stop_signal});
  all.push_back({name, server, reload, sequel});
  all.push_back({wrapped, Wrapped(server), server.stop_signal});
  all.push_back({wrapped, Wrapped(server), reload, sequel, true});
}

void AddGunicornWithCompany(std::vector<Situation>& all) {
  all.push_back(
      {"gunicorn with a subprocess", Gunicorn("/subprocess"), "TERM"});

  Server trapped = Gunicorn();
  trapped.start =
      "sh -c 'trap \"echo stopped\" TERM; \"$@\"' - " + trapped.start;
  all.push_back({"gunicorn behind a wrapper with a trap", trapped, "TERM"});

  Server logged = After("exec > >(tee log) 2>&1", Gunicorn());
  logged.saved = "grep 'Shutting down' log";
  all.push_back({"gunicorn logging through tee", logged, "TERM"});

  Server cached = After(
      "redis-server redis.conf --daemonize yes "
      "--pidfile redis.pid",
      Gunicorn("/cache"));
  cached.ask = Redis().ask + " && " + cached.ask;
  const std::string title = "gunicorn beside a redis daemon";
  all.push_back({title, cached, "USR1", Sequel::kGoesOn});
  all.push_back({title, cached, "TERM"});
  cached.saved = "grep precious dump.rdb";
  all.push_back({title + " that must save", cached, "TERM"});

  all.push_back({"idle gunicorn beside `sleep 99 &`",
                 Idle(After("sleep 99 &", Gunicorn())), "INT"});
}

// npm is a wrapper itself, and dies of HUP. It passes TERM on, so a TERM to the
// group reaches node twice, unless the two come close enough to merge.
void AddNpmStart(std::vector<Situation>& all) {
  std::vector<Situation> rows;
  AddStopAndReload("`npm start`", NpmStart(), "HUP", Sequel::kEnds, rows);
  for (Situation& row : rows) {
    if (row.signal == "TERM") row.tries = 20;
    all.push_back(row);
  }
}

}  // namespace

std::string HttpGet(const std::string& path) {
  return "curl -sf --noproxy '*' --unix-socket http.sock localhost" + path;
}

Server Gunicorn(const std::string& path) {
  return {.start = "gunicorn --bind unix:http.sock --pid app.pid app",
          .ask = HttpGet("/"),
          .work = Finishes(HttpGet(path)),
          .saved = "test ! -e app.pid"};
}

// The download is larger than the buffers between nginx and its reader.
Server Nginx(const std::string& daemon) {
  return {
      .prepare = "head -c 4000000 /dev/urandom >big",
      .start = absl::StrCat("nginx -e stderr -p \"$PWD\" -c nginx.conf ",
                            "-g 'daemon ", daemon, ";'"),
      .ask = HttpGet("/"),
      .work = HttpGet("/big") + " | { head -c 1; sh hold.sh; cat; } | cmp big",
      .saved = "test ! -e nginx.pid",
      .stop_signal = "QUIT"};
}

Server Node(const std::string& path) {
  return {.start = "node server.js",
          .ask = HttpGet("/"),
          .work = Finishes(HttpGet(path)),
          .saved = "test -e http.saved"};
}

Server Redis() {
  return {
      .start = "redis-server redis.conf",
      .ask = "redis-cli -s redis.sock get work",
      .work = "redis-cli -s redis.sock set work first-edition && sh hold.sh",
      .saved = "grep first-edition dump.rdb"};
}

Server Idle(Server server) {
  server.work = "sh hold.sh";
  return server;
}

std::vector<Situation> Situations() {
  std::vector<Situation> all;
  AddStopAndReload("gunicorn", Gunicorn(), "HUP", Sequel::kReloads, all);
  AddGunicornWithCompany(all);

  AddStopAndReload("nginx", Nginx(), "HUP", Sequel::kReloads, all);
  all.push_back({"idle nginx behind a wrapper", Idle(Wrapped(Nginx())), "HUP",
                 Sequel::kReloads, true});
  // Unlike dash, bash ignores QUIT.
  Server under_bash = Nginx();
  under_bash.start = "bash wrapper.sh " + under_bash.start;
  all.push_back({"nginx behind a bash wrapper", under_bash, "QUIT"});
  Server daemon = Nginx("on");
  daemon.start = "sh -c '\"$@\"; exec sleep 99' - " + daemon.start;
  all.push_back(
      {"an nginx daemon beside the leader", daemon, "WINCH", Sequel::kGoesOn});

  AddStopAndReload("php-fpm", PhpFpm(), "USR2", Sequel::kReloads, all);
  // redis has no reload, and ignores the HUP of a log rotation.
  AddStopAndReload("redis", Redis(), "HUP", Sequel::kGoesOn, all);

  AddStopAndReload("PostgreSQL", Postgres(), "HUP", Sequel::kReloads, all);
  Server fast = Idle(Postgres());
  fast.stop_signal = "INT";
  all.push_back({"idle PostgreSQL", fast, "INT"});

  AddNpmStart(all);
  // A JVM has no reload. QUIT makes it print its threads and go on.
  AddStopAndReload("a JVM", Jvm(), "QUIT", Sequel::kGoesOn, all);

  for (Situation& situation : all)
    absl::StrAppend(&situation.title, ", ", situation.signal);
  return all;
}

std::string MissingProgram() {
  const Words programs = absl::StrSplit(
      "tini dumb-init curl gunicorn nginx /usr/sbin/php-fpm?* cgi-fcgi "
      "redis-server /usr/lib/postgresql/*/bin/initdb npm javac go make apache2 "
      "busybox zsh mksh gosu sudo",
      ' ');
  for (const std::string& program : programs) {
    if (!HasProgram(program)) return program;
  }
  return HasProgram(BUILD_DIRECTORY "/runtimes/bin/yarn") ? "" : "yarn";
}

}  // namespace foster
