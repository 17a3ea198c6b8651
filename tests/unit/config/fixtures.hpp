#pragma once

#include "config/config.hpp"
#include "unit.hpp"

#include <cstdlib>
#include <fstream>

namespace unit {

/// A folder that lasts as long as the test.
class Folder {
public:
    Folder() {
        std::string pattern = std::filesystem::temp_directory_path() / "slices-config-XXXXXX";
        check(::mkdtemp(pattern.data()) != nullptr, "cannot make a folder");
        path_ = pattern;
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

    std::filesystem::path write(std::string_view name, std::string_view text) const {
        std::filesystem::create_directories((path_ / name).parent_path());
        std::ofstream(path_ / name) << text;
        return path_ / name;
    }

private:
    std::filesystem::path path_;
};

/// Lines 1 and 2 of most files in these tests.
inline constexpr std::string_view preamble =
    "Project=my-project\nLoginSet=login Zones=us-east5-a\n";

inline slices::Result<slices::Config> parse(std::string_view from_line_3) {
    return slices::parse_config(fmt::format("{}{}", preamble, from_line_3), "slices.conf");
}

inline slices::NodeSet node_set(std::string_view settings) {
    return value_of(parse(fmt::format("NodeSet=s Zones=us-east5-a {}", settings))).node_sets.at(0);
}

} // namespace unit
