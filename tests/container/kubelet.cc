#include "tests/container/kubelet.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace foster {
namespace {

std::vector<Json::Value> AllContainers(const Json::Value& status) {
  std::vector<Json::Value> all;
  for (const char* kind : {"initContainerStatuses", "containerStatuses"})
    absl::c_copy(status[kind], std::back_inserter(all));
  return all;
}

}  // namespace

void Kubelet::SetUp() { StartEngine("kubelet", {"runc", "busybox", "curl"}); }

void Kubelet::Create(const std::string& pod, const std::string& manifest) {
  home_.Write("manifest", manifest);
  Must(absl::StrCat("sed -i -e 's/^  name: .*/  name: ", pod,
                    "/' -e 's/^spec:/&\\n  hostNetwork: true/' manifest;",
                    "mv manifest pods/", pod, ".yaml"));
}

void Kubelet::Delete(const std::string& pod) {
  const Json::Value status = PodStatus(pod);
  deleted_[pod] = status;
  // The kubelet removes the logs with the pod, so they get a second name.
  Must(absl::StrCat("cp -rl logs/default_", pod, "-node_* kept_", pod,
                    "; rm pods/", pod, ".yaml"));
  for (const Json::Value& container : AllContainers(status)) {
    const std::string name = container["name"].asString();
    EXPECT_TRUE(Poll([&] { return ExitCode(pod, name) >= 0; })) << name;
  }
}

Json::Value Kubelet::PodStatus(const std::string& pod) {
  if (deleted_.contains(pod)) return deleted_[pod];
  const Json::Value list = ReadJson(
      Shell("curl -sSf -m 60 --noproxy '*' 127.0.0.1:10255/pods").output);
  for (const Json::Value& item : list["items"]) {
    if (item["metadata"]["name"] == pod + "-node") return item["status"];
  }
  return {};
}

Json::Value Kubelet::ContainerStatus(const std::string& pod,
                                     const std::string& container) {
  for (const Json::Value& status : AllContainers(PodStatus(pod))) {
    if (status["name"] == container) return status;
  }
  return {};
}

bool Kubelet::AwaitReady(const std::string& pod) {
  return Poll([&] {
    return absl::c_any_of(PodStatus(pod)["conditions"], [](const auto& one) {
      return one["type"] == "Ready" && one["status"] == "True";
    });
  });
}

std::string Kubelet::AwaitLastPhase(const std::string& pod) {
  std::string phase;
  Poll([&] {
    phase = PodStatus(pod)["phase"].asString();
    return phase == "Succeeded" || phase == "Failed";
  });
  return phase;
}

bool Kubelet::AwaitLog(const std::string& pod, const std::string& container,
                       const std::string& text) {
  return Poll([&] { return absl::StrContains(Log(pod, container), text); });
}

std::string Kubelet::Log(const std::string& pod, const std::string& container) {
  const std::string folder = deleted_.contains(pod)
                                 ? "kept_" + pod
                                 : "logs/default_" + pod + "-node_*";
  // Each line starts with a time, a stream and a flag.
  return Try(absl::StrCat("cut -d ' ' -f 4- ", folder, "/", container,
                          "/0.log 2>&-"))
      .output;
}

int Kubelet::ExitCode(const std::string& pod, const std::string& container) {
  const std::string url =
      ContainerStatus(pod, container)["containerID"].asString();
  const std::string id(absl::StripPrefix(url, "containerd://"));
  const std::string events = Slurp(home_ / "containerd.events");
  for (const absl::string_view line : absl::StrSplit(events, '\n')) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(line, " /tasks/exit ");
    if (!absl::EndsWith(parts.second, "}")) continue;
    const Json::Value exit = ReadJson(parts.second);
    if (exit["id"] == id) return exit["exit_status"].asInt();
  }
  return -1;
}

std::string Kubelet::AwaitMessage(const std::string& pod,
                                  const std::string& container) {
  Json::Value end;
  EXPECT_TRUE(Poll([&] {
    end = ContainerStatus(pod, container)["state"]["terminated"];
    return !end.isNull();
  }));
  return end["message"].asString();
}

}  // namespace foster
