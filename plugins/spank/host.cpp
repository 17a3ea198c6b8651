#include "spank/host.hpp"

#include "common/names.hpp"
#include "lifecycle/record.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace slices {
namespace {

namespace fs = std::filesystem;

fs::path briefing_file(spank_t spank) {
    std::uint32_t job = 0;
    spank_get_item(spank, S_JOB_ID, &job);
    return fmt::format("/run/slurm-slices-jobs/{}", job);
}

} // namespace

Result<> keep_briefing(spank_t spank) {
    const char* briefing = std::getenv(briefing_variable);
    if (briefing == nullptr) {
        return drop_briefing(spank);
    }
    constexpr auto readable = fs::perms(0644);
    constexpr auto searchable = fs::perms(0755);
    const fs::path file = briefing_file(spank);
    fs::create_directories(file.parent_path());
    fs::permissions(file.parent_path(), searchable);
    if (!(std::ofstream(file) << briefing << std::flush)) {
        return refuse("slices: cannot write {}", file.string());
    }
    fs::permissions(file, readable);
    return {};
}

Result<> prepare_task(spank_t spank) {
    std::string text;
    std::getline(std::ifstream(briefing_file(spank)), text);
    const auto briefing = Briefing::parse(text);
    if (briefing && !briefing->layout.empty()) {
        spank_setenv(spank, layout_variable, briefing->layout.c_str(), 1);
    } else {
        spank_unsetenv(spank, layout_variable);
    }
    return {};
}

Result<> drop_briefing(spank_t spank) {
    std::error_code ignored;
    fs::remove(briefing_file(spank), ignored);
    return {};
}

} // namespace slices
