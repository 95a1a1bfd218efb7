// Entrypoint scripts as images have them, and some that were made to mislead
// foster's rule.
#include <list>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/situations.h"

namespace foster {
namespace {

constexpr char kHttpServer[] = "python3 -u -m http.server -b 127.0.0.1 >out";
constexpr char kForwards[] =
    "trap 'kill $p; wait $p; exit' TERM\nSERVER & p=$!\nwait $p";
constexpr char kPutsOff[] = "trap 'echo bye' TERM\nSERVER\necho over";
constexpr char kNoTrap[] = "SERVER\necho over";

Server Saving(Server server, const std::string& saved) {
  server.saved = saved;
  return server;
}

Server Logged() { return Saving(Node(), "grep 'last line' log"); }

// No work is in flight, and the entrypoint says when it is up.
Server Plain(const std::string& saved = "true") {
  return {.ask = "test -e up", .work = ": >started", .saved = saved};
}

Server HttpServer() {
  return {
      .start = kHttpServer, .ask = "grep Serving out", .work = ": >started"};
}

// The entrypoint does the work by itself.
Server Batch() {
  return {.start = "python3 job.py",
          .ask = "test -e started",
          .work = "true",
          .saved = "test -e done"};
}

std::string Package(const std::string& start) {
  return absl::StrCat(R"({"private": true, "scripts": {"start": ")", start,
                      R"("}})");
}

class EntrypointList {
 public:
  // The rows that follow run this server, for which SERVER stands in scripts.
  void Serve(Server server) { server_ = std::move(server); }

  std::string Script(const std::string& shell, const std::string& text) const {
    return absl::StrCat("#!/bin/", shell == "ash" ? "busybox ash" : shell, "\n",
                        absl::StrReplaceAll(text, {{"SERVER", server_.start}}));
  }

  Situation& Add(const std::string& title, const std::string& shell,
                 const std::string& script, const std::string& signal = "TERM",
                 Sequel sequel = Sequel::kEnds) {
    Situation& row = rows_.emplace_back(
        Situation{absl::StrCat(title, ", ", shell, ", ", signal), server_,
                  signal, sequel});
    row.server.start = "./entry";
    row.files["entry"] = Script(shell, script);
    return row;
  }

  std::vector<Situation> rows() const { return {rows_.begin(), rows_.end()}; }

 private:
  Server server_;
  std::list<Situation> rows_;
};

void AddTrapsOverNode(EntrypointList& list) {
  list.Serve(Node());
  for (const char* shell : {"dash", "bash", "ash", "zsh", "mksh"}) {
    list.Add("a trap behind a foreground server", shell, kPutsOff);
    list.Add("a trap that forwards and waits", shell, kForwards);
  }
  for (const char* shell : {"dash", "bash"}) {
    list.Add("a trap that only forwards", shell,
             "trap 'kill $p' TERM\nSERVER & p=$!\nwait");
    list.Add("a trap that forwards from a loop", shell,
             "trap 'kill $p; wait $p; exit' TERM\nSERVER & p=$!\n"
             "while :; do sleep 1; done");
  }
  list.Add("a trap that makes a backup first", "bash",
           absl::StrCat("back_up() { sleep .5; ", HttpGet("/"), " >backup; }\n",
                        "trap 'back_up; kill $p; wait $p' TERM\n"
                        "SERVER & p=$!\nwait"))
      .server.saved += " -a -s backup";
  list.Add("a trap that only exits", "bash",
           "trap 'exit 0' TERM\nSERVER &\nwait");
  list.Add("a trap that only waits", "bash", "trap wait TERM\nSERVER &\nwait");
  list.Add("a trap behind gosu", "bash",
           "trap 'echo bye' TERM\ngosu nobody SERVER\necho over");
  list.Add("a trap behind a server with no stdin", "bash",
           "trap 'echo bye' TERM\nSERVER </dev/null\necho over");
  list.Add("a trap that forwards a reload", "bash",
           "trap 'kill -HUP $p' HUP\nSERVER & p=$!\nwhile :; do wait; done",
           "HUP", Sequel::kReloads);
  list.Add("a trap that forwards with job control", "bash",
           absl::StrCat("set -m\n", kForwards));
  list.Add("a trap that forwards to one that is put off", "bash",
           absl::StrReplaceAll(kForwards, {{"SERVER", "./two"}}))
      .files["two"] = list.Script("dash", kPutsOff);
  list.Add("a trap that ignores", "dash", "trap '' TERM\nSERVER\necho over");
  list.Add("`kill 0` at the exit", "bash",
           "trap 'kill 0' EXIT\nSERVER &\nwait");
  const std::string cleanup = "trap ': >cleaned' EXIT\nSERVER";
  list.Add("a cleanup at the exit", "bash", cleanup).server.saved +=
      " -a -e cleaned";
  list.Add("a cleanup at the exit", "bash", cleanup, "HUP", Sequel::kReloads)
      .miss = "";
  Situation& hasty =
      list.Add("a trap that forwards from a loop and does not wait", "dash",
               "trap 'kill $p; exit' TERM\nSERVER & p=$!\n"
               "while :; do sleep .7; done");
  hasty.rest_of_work = absl::Seconds(2);
  hasty.miss = "";
}

void AddOtherTraps(EntrypointList& list) {
  list.Serve(Nginx());
  list.Add("a trap that turns TERM into QUIT", "bash",
           "trap 'kill -QUIT $p; wait $p' TERM\nSERVER & p=$!\nwait");
  list.Serve(Redis());
  list.Add("a trap that stops a daemon behind `tail`", "dash",
           "SERVER --daemonize yes --pidfile redis.pid\n"
           "trap 'redis-cli -s redis.sock shutdown; exit' TERM\n"
           "tail -f /dev/null");
  list.Serve(Logged());
  list.Add("a trap behind a pipeline", "bash",
           "trap 'echo bye' TERM\nSERVER | tee log\necho over");
  list.Serve(Plain("test -e cleaned"));
  list.Add("a trap behind a long sleep", "bash",
           "trap ': >cleaned; exit' TERM\nwhile :; do : >up; sleep 60; done");
  list.Serve(HttpServer());
  list.Add("a trap behind a server with no handler", "dash", kPutsOff).miss =
      "-g";

  list.Serve(Batch());
  const std::string worker =
      "trap 'stop=1' TERM\nuntil [ \"$stop\" ]; do SERVER; done";
  list.Add("a worker that finishes a short job", "dash", worker);
  list.Add("a worker that finishes a long job", "dash", worker).rest_of_work =
      absl::Seconds(7);
  list.Add("a worker whose job aborts on TERM", "dash",
           absl::StrReplaceAll(
               worker, {{"SERVER",
                         "python3 -c 'import signal, sys; signal.signal(15, "
                         "lambda *_: sys.exit(1)); import job'"}}))
      .miss = "-c";
  list.Add("a trap that types a command", "bash",
           "mkfifo console; exec 3<>console\ntrap 'echo stop >&3; wait' TERM\n"
           "node console.js <console &\nwait")
      .files["console.js"] =
      "const fs = require('fs'); fs.writeFileSync('started', '');\n"
      "const save = () => { fs.writeFileSync('done', ''); process.exit(); };\n"
      "process.stdin.on('data', () => setTimeout(save, 800));";
}

void AddPlainScriptsOverNode(EntrypointList& list) {
  for (const char* shell : {"dash", "bash"}) {
    list.Serve(Logged());
    list.Add("a server that logs through `tee`", shell,
             "SERVER 2>&1 | tee log");
    list.Serve(Node());
    list.Add("a foreground server", shell, kNoTrap, "INT");
  }
  list.Add("a foreground server", "dash", kNoTrap, kCtrlC);
  list.Add("a foreground server beside `sleep`", "bash",
           absl::StrCat("sleep 99 &\n", kNoTrap), kCtrlC);
  list.Add("a background server and `wait`", "dash", "SERVER &\nwait");
  list.Add("a background server and `tail`", "dash",
           "SERVER &\ntail -f /dev/null");
  list.Add("a server fed by `tail`", "dash", "tail -f /dev/null | SERVER");
  list.Add("a restart loop", "dash", "while :; do SERVER; sleep 1; done");
  for (Situation* row : {&list.Add("three scripts", "dash", "./two\necho one"),
                         &list.Add("three scripts", "dash", "./two\necho one",
                                   "HUP", Sequel::kReloads)}) {
    row->files["two"] = list.Script("bash", "./three\necho two");
    row->files["three"] = list.Script("ash", kNoTrap);
  }
  Server cached = Saving(Node("/cache"), "grep precious dump.rdb");
  cached.ask = Redis().ask + " && " + cached.ask;
  list.Serve(cached);
  list.Add("a server that needs redis in the background", "dash",
           Redis().start + " &\nSERVER");
}

void AddOtherPlainScripts(EntrypointList& list) {
  list.Serve(Plain("test ! -e served"));
  list.Add("a migration before the server", "dash",
           ": >up; python3 -c 'import time; time.sleep(60)'\n: >served");
  list.Serve(Plain());
  const std::string loop = "while :; do : >up; sleep 60; done";
  list.Add("a loop with a long sleep", "dash", loop);
  list.Add("a loop with a long sleep", "bash", loop, "INT");
  list.Serve(HttpServer());
  list.Add("a stop signal that the server does not handle", "bash", kNoTrap,
           "QUIT");
  list.Serve({.start = "apache2 -d \"$PWD\" -f apache.conf -DFOREGROUND",
              .ask = "grep resuming apache.log",
              .work = ": >started",
              .saved = "grep 'shutting down gracefully' apache.log"});
  list.Add("Apache in the foreground", "dash", kNoTrap, "WINCH");

  const std::string behind_tail = "SERVER &\ntail -f /dev/null";
  list.Serve(Idle(Nginx()));
  list.Add("nginx in the background and `tail`", "bash", behind_tail, "QUIT");
  list.Serve(Nginx());
  list.Add("nginx in the background and `tail`", "dash", behind_tail, "HUP",
           Sequel::kReloads);
  Situation& beside_go =
      list.Add("nginx beside a Go sidecar", "dash",
               absl::StrCat("(cd side; exec ./server) &\n", kNoTrap), "HUP",
               Sequel::kReloads);
  beside_go.server.prepare += " && mkdir side && go build -o side server.go";
  beside_go.server.ask =
      absl::StrCat("(cd side && ", HttpGet("/"), ") && ", HttpGet("/"));
  Situation& under_node =
      list.Add("nginx in the background and `exec node`", "dash",
               "SERVER &\nexec node server.js app", "HUP", Sequel::kReloads);
  under_node.server.ask += " && test -e app.sock";
  under_node.miss = "-g";
}

void AddChangesOfUser(EntrypointList& list) {
  list.Serve(Node());
  list.Add("`su -c`", "dash", "exec su -s /bin/sh nobody -c 'SERVER'");
  list.Add("`sudo`", "dash", "exec sudo -u nobody SERVER");
  list.Add("`runuser`", "dash", "exec runuser -u nobody -- SERVER", "HUP",
           Sequel::kReloads);
  Situation& over_trap = list.Add("`sudo` over a trap that is put off", "dash",
                                  "exec sudo -u nobody ./two");
  over_trap.files["two"] = list.Script("dash", kPutsOff);
  over_trap.miss = "-g";
  list.Serve(Logged());
  list.Add("`gosu` over a pipeline", "dash", "exec gosu nobody ./two")
      .files["two"] = list.Script("dash", "SERVER | tee log");
}

void AddBuildTools(EntrypointList& list) {
  for (const char* signal : {"TERM", "INT"}) {
    list.Serve(Node());
    list.Add("`go run`", "dash", "exec go run server.go", signal)
        .server.prepare = "go build -o /dev/null server.go";
    list.Add("`make run`", "dash", "exec make run", signal).files["Makefile"] =
        "run:\n\tnode server.js";
    list.Add("`npm start` of two commands", "dash", "exec npm start", signal)
        .files["package.json"] = Package("true && node server.js");
  }
  list.Add("`npm start`", "dash", "exec npm start", "INT");
  const std::string yarn =
      "exec " BUILD_DIRECTORY "/runtimes/bin/yarn --offline start";
  list.Add("`yarn start`", "dash", yarn).files["package.json"] =
      Package("node server.js");
  list.Add("`yarn start` with `exec`", "dash", yarn).miss = "";
}

void AddLaunchers(EntrypointList& list) {
  const auto python = [](const std::string& code) {
    return "exec python3 -c \"import os, signal, subprocess\n" + code + "\"";
  };
  const std::string handles_term = "signal.signal(15, lambda *_: 0)\n";
  const std::string runs_server = "subprocess.run('SERVER'.split())";
  list.Serve(HttpServer());
  for (const char* signal : {"TERM", "INT"})
    list.Add("`os.system`", "dash", python("os.system('SERVER')"), signal);
  list.Serve(Batch());
  list.Add("a Python worker that finishes its subprocess", "dash",
           python(handles_term + runs_server))
      .rest_of_work = absl::Seconds(7);
  list.Serve(Idle(Gunicorn()));
  list.Add("`timeout`", "dash", "exec timeout 99 SERVER");

  list.Serve(Node());
  list.Add("`subprocess.run`", "dash", python(runs_server));
  list.Add("a parent that handles TERM and only waits", "dash",
           python(handles_term + runs_server))
      .miss = "-g";
  list.Add("tini inside", "dash", "exec tini -s -- SERVER", "HUP",
           Sequel::kReloads);
  list.Add("a master in `sigwait` with a helper", "dash",
           python("subprocess.Popen('SERVER'.split())\n"
                  "signal.pthread_sigmask(signal.SIG_BLOCK, [1])\n"
                  "while signal.sigwait([1]): open('reloaded', 'w')"),
           "HUP", Sequel::kGoesOn)
      .server.noted = "test -e reloaded";
  list.Add("a launcher that forwards to its shell", "dash",
           "exec node launch.js")
      .files["launch.js"] =
      "const shell = require('child_process')\n"
      "    .spawn('node server.js; true', {shell: true});\n"
      "shell.stdout.resume();\n"
      "process.on('SIGTERM', () => shell.kill());\n"
      "shell.on('close', () => process.exit());";
}

}  // namespace

std::vector<Situation> Entrypoints() {
  EntrypointList list;
  for (const auto add :
       {AddTrapsOverNode, AddOtherTraps, AddPlainScriptsOverNode,
        AddOtherPlainScripts, AddChangesOfUser, AddBuildTools, AddLaunchers}) {
    add(list);
  }
  return list.rows();
}

}  // namespace foster
