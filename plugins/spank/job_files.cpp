#include "spank/job_files.hpp"

#include <fstream>
#include <iterator>

namespace slices {

namespace fs = std::filesystem;

fs::path briefing_file(spank_t spank) {
    std::uint32_t job = 0;
    spank_get_item(spank, S_JOB_ID, &job);
    return fs::path(job_folder) / std::to_string(job);
}

std::optional<std::string> read_file(const fs::path& file) {
    std::ifstream stream(file);
    if (!stream) {
        return std::nullopt;
    }
    return std::string(std::istreambuf_iterator(stream), {});
}

Result<> publish_file(const fs::path& file, std::string_view text) {
    constexpr auto readable = fs::perms(0644);
    constexpr auto searchable = fs::perms(0755);
    const fs::path draft = file.string() + ".new";
    std::error_code error;
    if (fs::create_directories(file.parent_path(), error)) {
        fs::permissions(file.parent_path(), searchable);
    }
    if (!(std::ofstream(draft) << text << std::flush)) {
        return refuse("slices: cannot write {}", draft.string());
    }
    fs::permissions(draft, readable);
    fs::rename(draft, file);
    return {};
}

} // namespace slices
