// The example of docs/migrating.md, as an image under Docker Engine.
#include <filesystem>

#include "tests/container/engine.h"
#include "tests/support/manual.h"

namespace foster {
namespace {

// It keeps the item that it has taken under its job's name, so its next run
// finds it. On TERM it finishes that item, and takes no other.
constexpr const char* kQueueWorker = R"(#!/bin/sh
trap 'stop=1; : >$FOSTER_JOB.stopping' TERM
until [ "$stop" ]; do
  for item in queue/*; do
    [ -e $FOSTER_JOB.item ] || mv "$item" $FOSTER_JOB.item 2>&-
  done
  [ -e $FOSTER_JOB.item ] || { sleep 0.1; continue; }
  echo $$ >>$FOSTER_JOB.pids
  until [ -e release ]; do sleep 0.1; done
  echo "$(cat $FOSTER_JOB.item) by $(id -u) with $DB_PASSWORD" >>done
  rm $FOSTER_JOB.item
done
)";

constexpr const char* kCronTask =
    "@reboot root cd /work; : >cron.started;"
    " until [ -e release ]; do sleep 0.1; done; echo cron >>done\n";

// This machine's programs stand in for those of a base image.
constexpr const char* kMakeWholeImage = R"(
  $SOURCE/tests/container/make_root.sh root $(which nginx cron useradd mv rm)
  mkdir -p root/{etc/pam.d,run,var/spool/cron/crontabs}
  ln -s ../run root/var/run
  cp --parents /lib/*/security/pam_permit.so root
  printf '%s required pam_permit.so\n' auth account session >root/etc/pam.d/cron
  echo root:x:0:0::/:/bin/sh >>root/etc/passwd
  echo root:x:0: >root/etc/group
  cp crontab root/etc
  cp start bin/foster root/bin
  tar -C root -c . | docker import --change 'ENV PATH=/bin' \
    --change 'ENTRYPOINT ["start"]' --change 'WORKDIR /work' - whole
  cp $SOURCE/tests/programs/apps/nginx.conf work
  cd work
  mkdir queue
  for item in one two three; do echo $item >queue/$item; done
  head -c 3000000 /dev/urandom >big
  touch app.env done
  chmod -R a+rwX .
)";

class WholeImage : public EngineTest {
 protected:
  void SetUp() override {
    StartEngine("docker",
                {"runc", "busybox", "nginx", "curl", "cron", "useradd"});
  }

  void Build() {
    std::filesystem::create_directory(home_ / "work");
    home_.Write("work/app.conf",
                CodeBlock("docs/migrating.md", "From supervisord or s6-overlay",
                          "ini"));
    home_.Write("work/worker", kQueueWorker, 0755);
    home_.Write("start",
                CodeBlock("docs/recipes.md",
                          "An env file or a secret for all jobs", "sh"),
                0755);
    home_.Write("crontab", kCronTask);
    home_.Write("secret", "s3cret\n", 0600);
    Must(kMakeWholeImage);
  }

  bool AwaitInWork(const std::string& test) {
    return PollUntilSuccess("(cd work; " + test + ") &>/dev/null");
  }
};

TEST_F(WholeImage, LosesNothingToAKilledWorkerOrToAStopWithWorkInFlight) {
  Build();
  ASSERT_FALSE(HasFailure());
  Must(
      "docker run -d --pull never --name it --network none -v $PWD/work:/work "
      "-v $PWD/secret:/secret:ro -e DB_PASSWORD_FILE=/secret -e PUID=1234 "
      "whole");
  ASSERT_TRUE(
      AwaitInWork("ls worker-1.pids worker-2.pids cron.started http.sock"))
      << Try("docker logs it").output;

  Must("docker exec it kill -KILL $(cat work/worker-1.pids)");
  ASSERT_TRUE(AwaitInWork("test $(wc -l <worker-1.pids) = 2"));

  // No work can end before nginx and both workers have heard of the stop.
  EXPECT_EQ(Must(R"(cd work
      curl -s --noproxy '*' --unix-socket http.sock localhost/big | {
        head -c 1
        docker stop -t 600 it &>/dev/null &
        until docker logs it 2>&1 | grep -q gracefully &&
          ls worker-1.stopping worker-2.stopping &>/dev/null; do sleep 0.1; done
        touch release
        cat
        wait
      } | cmp - big
      docker wait it)"),
            "0\n");
  EXPECT_EQ(Must("cd work; sort done; ls queue"),
            "cron\none by 1234 with s3cret\nthree by 1234 with s3cret\ntwo\n");
  const std::string log = Must("docker logs it");
  EXPECT_THAT(log, HasSubstr("it died of KILL; restart 1 in 1s"));
  EXPECT_THAT(log, Not(HasSubstr("sent KILL")));
}

}  // namespace
}  // namespace foster
