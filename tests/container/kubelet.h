// The fixture of tests that run pods under a real kubelet.
#pragma once

#include <map>
#include <string>

#include "tests/container/engine.h"

namespace foster {

class Kubelet : public EngineTest {
 protected:
  void SetUp() override;

  // Only the name changes, and the pod uses the node's network, as there is no
  // other.
  void Create(const std::string& pod, const std::string& manifest);
  // Returns once each of its containers has ended.
  void Delete(const std::string& pod);

  // As `kubectl get -o json` shows them; null at first.
  Json::Value PodStatus(const std::string& pod);
  Json::Value ContainerStatus(const std::string& pod,
                              const std::string& container);

  bool AwaitReady(const std::string& pod);
  // Returns "Succeeded" or "Failed".
  std::string AwaitLastPhase(const std::string& pod);
  bool AwaitLog(const std::string& pod, const std::string& container,
                const std::string& text);

  // These work for a deleted pod too.
  std::string Log(const std::string& pod, const std::string& container);
  // -1 while it runs.
  int ExitCode(const std::string& pod, const std::string& container);

  // The termination message, once the container has ended.
  std::string AwaitMessage(const std::string& pod,
                           const std::string& container);

 private:
  std::map<std::string, Json::Value> deleted_;
};

}  // namespace foster
