// Each kind of output is written again and again, with a fault at each of its system calls in turn.
#include <sys/wait.h>

#include <csignal>
#include <functional>
#include <map>

#include "importers/io/output_files.h"
#include "importers/mxnet/params_file.h"
#include "importers/npz.h"
#include "tests/unit/interrupted/faults.h"
#include "tests/unit/onnx/fixture.h"

namespace rewrite {
namespace {

namespace fs = std::filesystem;
using Contents = std::map<std::string, std::string>;

struct Job {
  Contents files;  ///< What is there beforehand.
  std::function<void(const TemporaryFolder&)> write;
  std::vector<std::string> outputs;  ///< These must be all as they were, or all as they will be.
  std::vector<std::string> extras;   ///< These may come early, but must be there once the outputs are.
};

void put_all(const TemporaryFolder& folder, const Contents& files) {
  for (const auto& [name, bytes] : files) {
    fs::create_directories(fs::path(folder / name).parent_path());
    folder.put(name, bytes);
  }
}

Contents found(const TemporaryFolder& folder, const std::vector<std::string>& names) {
  Contents contents;
  for (const std::string& name : names) {
    if (fs::exists(folder / name)) contents[name] = fs::is_directory(folder / name) ? "" : folder.get(name);
  }
  return contents;
}

enum class Ending : uint8_t { undisturbed, succeeded, failed, killed };

Ending run_child(const Job& job, const TemporaryFolder& folder, Fault fault, int call) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGTERM, SIG_DFL);
    plan_fault(fault, call);
    const bool failed = error_of([&] { job.write(folder); }) != "no error";
    _exit(static_cast<int>(failed ? Ending::failed : fault_has_struck() ? Ending::succeeded : Ending::undisturbed));
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  if (WIFEXITED(status)) return static_cast<Ending>(WEXITSTATUS(status));
  REQUIRE(WTERMSIG(status) == (fault == Fault::kill ? SIGKILL : SIGTERM));
  return Ending::killed;
}

void sweep(const Job& job) {
  const TemporaryFolder clean;
  put_all(clean, job.files);
  const Contents before = found(clean, job.outputs);
  const std::string listed_before = clean.listing();
  job.write(clean);
  const Contents after = found(clean, job.outputs);
  REQUIRE((before != after));
  REQUIRE(found(clean, job.extras).size() == job.extras.size());

  for (const Fault fault : {Fault::error, Fault::kill, Fault::terminate}) {
    for (int call = 0;; ++call) {
      INFO("fault ", static_cast<int>(fault), " at call ", call);
      const TemporaryFolder folder;
      put_all(folder, job.files);
      const Ending ending = run_child(job, folder, fault, call);
      const Contents left = found(folder, job.outputs);
      const bool is_new = ending == Ending::killed ? left != before : ending != Ending::failed;
      REQUIRE((left == (is_new ? after : before)));
      if (is_new) REQUIRE((found(folder, job.extras) == found(clean, job.extras)));
      for (const auto& [name, bytes] : job.files) {
        if (!before.contains(name)) REQUIRE((folder.get(name) == bytes));
      }
      if (ending == Ending::failed || fault == Fault::terminate) {
        REQUIRE(folder.listing() == (is_new ? clean.listing() : listed_before));
      }
      if (ending == Ending::undisturbed) {
        CHECK(call >= 3);
        break;
      }
      if (is_new) continue;
      job.write(folder);
      REQUIRE((found(folder, job.outputs) == after));
      for (const std::string& name : job.outputs) REQUIRE(!fs::is_symlink(folder / name));
    }
  }
}

auto rewriting(const std::string& input, const std::string& output, void (*edit)(Graph&)) {
  return [=](const TemporaryFolder& folder) {
    Model model = read_model(folder / input);
    edit(model.graph);
    write_model(model, folder / output);
  };
}

TEST_CASE("ONNX, with a file of external data that another model shares") {
  const std::string model = onnx::from_text(
      onnx::model_text("initializer { name: 'w' dims: 3 data_type: 2 data_location: EXTERNAL external_data { key: "
                       "'location' value: 'm.onnx.data' } }" +
                       onnx::node("y", "Add", "'w', 'w'")));
  const Contents files{{"m.onnx", model}, {"twin.onnx", model}, {"m.onnx.data", "abc"}, {"far/m.onnx", "older"}};
  const auto edit = [](Graph& graph) { onnx::feed_constant(graph, "y", onnx::ones(DType::u8, 300'000), "big"); };
  sweep({files, rewriting("m.onnx", "m.onnx", edit), {"m.onnx"}, {"m.onnx.data.1"}});
  sweep({files, rewriting("m.onnx", "far/m.onnx", edit), {"far/m.onnx"}, {"far/m.onnx.data", "far/m.onnx.data.1"}});
}

Job mxnet_job(const std::string& prefix) {
  mxnet::ParamsFile params;
  params.arrays.push_back({.tensor = onnx::ones(DType::f32, 2)});
  params.arrays[0].name = "w";
  const Contents files{{"m-symbol.json", R"({"nodes": [{"op": "null", "name": "w", "inputs": []},
                          {"op": "relu", "name": "y", "inputs": [[0, 0, 0]]}], "arg_nodes": [0], "heads": [[1, 0, 0]]})"},
                       {"m-0000.params", mxnet::encode_params(params).flatten()},
                       {"old-symbol.json", "older symbol"},
                       {"old-0000.params", "older weights"}};
  const auto edit = [](Graph& graph) { graph.rename(graph[find_value(graph, "w")].producer, "v"); };
  return {files,
          rewriting("m-symbol.json", prefix + "-symbol.json", edit),
          {prefix + "-symbol.json", prefix + "-0000.params"}};
}

TEST_CASE("MXNet's pair") {
  sweep(mxnet_job("m"));
  sweep(mxnet_job("old"));
  Job fresh = mxnet_job("new");
  fresh.extras = {fresh.outputs.back()};
  fresh.outputs.pop_back();
  sweep(fresh);
}

TEST_CASE("a pair is still written where there are no links") {
  Job job = mxnet_job("m");
  const TemporaryFolder with_links;
  const TemporaryFolder without;
  put_all(with_links, job.files);
  put_all(without, job.files);
  job.write(with_links);
  job.write = [write = job.write](const TemporaryFolder& folder) {
    forbid_links();
    write(folder);
  };
  CHECK(run_child(job, without, Fault::error, -1) == Ending::undisturbed);
  CHECK((found(without, job.outputs) == found(with_links, job.outputs)));
  CHECK(without.listing() == with_links.listing());
}

TEST_CASE("a SavedModel's folder: new, over an older one, and in place") {
  const Contents files{{"in/saved_model.pbtxt",
                        "saved_model_schema_version: 1 meta_graphs { graph_def { node { name: 'x' op: 'NoOp' } } }"},
                       {"in/variables/index", "new index"},
                       {"in/variables/data", "new data"},
                       {"old/saved_model.pb", "older graph"},
                       {"old/variables/index", "older index"},
                       {"old/variables/data", "older data"}};
  for (const std::string name : {"new", "old", "in"}) {
    sweep({files,
           rewriting("in", name, [](Graph&) {}),
           {name, name + "/saved_model.pb", name + "/saved_model.pbtxt", name + "/variables/index",
            name + "/variables/data"}});
  }
}

TEST_CASE("single files: a rule file, a report and an archive") {
  const Contents files{{"a", "old"}};
  sweep({files, [](const TemporaryFolder& folder) { replace_text(folder / "a", "old", "new"); }, {"a"}});
  sweep({files, [](const TemporaryFolder& folder) { write_text(folder / "b", "new"); }, {"b"}});
  const std::vector<NamedTensor> arrays{{"x", onnx::ones()}};
  sweep({files, [&](const TemporaryFolder& folder) { write_npz(folder / "a", arrays); }, {"a"}});
}

}  // namespace
}  // namespace rewrite
