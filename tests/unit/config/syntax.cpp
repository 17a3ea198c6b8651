#include "base/syntax.hpp"

#include "base/text.hpp"
#include "fixtures.hpp"

#include <sys/stat.h>

using namespace slices;
using namespace unit;

namespace {

/// "1:A=x 1:B=y | 2:C=z", with the line of each setting and a bar between statements.
std::string outline(const Document& document) {
    value_of(document.errors.to_result());
    std::vector<std::string> statements;
    for (const Statement& statement : document.statements) {
        std::vector<std::string> settings;
        settings.reserve(statement.settings.size());
        for (const Setting& setting : statement.settings) {
            settings.push_back(fmt::format("{}:{}", setting.place.line, setting.text()));
        }
        statements.push_back(join(settings, " "));
    }
    return join(statements, " | ");
}

std::string outline(std::string_view text, ConfigFormat format = ConfigFormat::slices) {
    return outline(parse_document(text, "f", format));
}

std::string mistakes_in(std::string_view text) {
    return error_of(parse_document(text, "f", ConfigFormat::slices).errors.to_result());
}

std::string mistakes_of(const std::filesystem::path& file) {
    return error_of(value_of(read_document(file, ConfigFormat::slices)).errors.to_result());
}

} // namespace

TEST(untidy_text_means_what_clean_text_does) {
    for (const std::string_view text : {
             "A=x B=y,z\nC=1\n",
             "A=x B=y,z\nC=1",
             "A=x B=y,z\r\nC=1\r\n",
             "A=x B=y,z # note\rC=1\r",
             "\xef\xbb\xbf"
             "A=x B=y,z\nC=1\n",
             "\tA = x\t\tB =y, z  \nC= 1\n\n\n",
             "A=x\xc2\xa0"
             "B=y , z\nC=1\n",
             "A=\"x\" B=\"y,z\" # Größe, \"大小\\\nC=1#one\n",
         }) {
        check_equal(outline(text), "1:A=x 1:B=y,z | 2:C=1");
    }
}

TEST(a_continued_setting_keeps_its_own_line) {
    check_equal(outline("A=1 \\\n  B=2,\\ \r\n3 \\ # why\n C=4\nD=5 \\"),
                "1:A=1 2:B=2,3 4:C=4 | 5:D=5");
}

TEST(quotes_and_escapes_are_removed) {
    check_equal(outline(R"(A="x y" B=a\#b C=c\\ D="" E=k=v)"),
                R"(1:A=x y 1:B=a#b 1:C=c\ 1:D= 1:E=k=v)");
}

TEST(a_blank_after_a_comma_ends_a_value_for_slurm) {
    check_equal(outline("A=x, B=y", ConfigFormat::slurm), "1:A=x, 1:B=y");
}

TEST(bad_syntax_is_named_with_its_line) {
    check_contains(mistakes_in("A=1\nB=x y\n"), "f:2: y: this is not Key=Value");
    check_contains(mistakes_in("A=\"x # y\""), "f:1: A: the quote is never closed");
    check_contains(mistakes_in("A=\"x\"y"), "f:1: A: text follows the closing quote");
    check_contains(mistakes_in("Include a b"), "f:1: Include a: name one file");
    check_contains(mistakes_in(std::string_view("\xff\xfeP\0", 4)), "save it as UTF-8");
}

TEST(messages_are_short_and_safe_to_print) {
    check_contains(mistakes_in("\x1b[2J"), "\\x1b[2J");
    check(mistakes_in(std::string(100000, 'x')).size() < 300);
    const auto many = mistakes_in(join(std::vector<std::string>(5000, "word"), " "));
    check_equal(split(many, '\n').size(), 101);
    check_contains(many, "stopped looking after 100 mistakes");
}

TEST(an_include_is_relative_to_the_file_that_names_it) {
    const Folder folder;
    folder.write("parts/one", "\nB=2\n  INCLUDE \"t wo\"");
    folder.write("parts/t wo", "C=3");
    const auto top = folder.write("top", "A=1\ninclude parts/one # more\nD=4");
    const auto document = value_of(read_document(top, ConfigFormat::slices));
    check_equal(outline(document), "1:A=1 | 2:B=2 | 1:C=3 | 3:D=4");
    check_equal(document.statements[2].settings[0].place.file, (folder / "parts/t wo").native());
}

TEST(an_include_loop_is_refused_even_through_a_link) {
    const Folder folder;
    const auto top = folder.write("top", "Include other");
    folder.write("other", "\nInclude link");
    std::filesystem::create_symlink(top, folder / "link");
    check_contains(mistakes_of(top), "other:2: Include link: ");
    check_contains(mistakes_of(top), "this is a loop");
}

TEST(nesting_is_limited) {
    const Folder folder;
    for (int level = 0; level < 17; ++level) {
        folder.write(std::to_string(level), fmt::format("Include {}", level + 1));
    }
    folder.write("17", "A=1");
    check_equal(outline(value_of(read_document(folder / "1", ConfigFormat::slices))), "1:A=1");
    check_contains(mistakes_of(folder / "0"), "deeper than the limit of 16");
}

TEST(includes_that_multiply_are_cut_short) {
    const Folder folder;
    for (int level = 0; level < 12; ++level) {
        const std::vector<std::string> lines(10, fmt::format("Include {}", level + 1));
        folder.write(std::to_string(level), join(lines, "\n"));
    }
    folder.write("12", "");
    check_contains(mistakes_of(folder / "0"), "limit of 1000 included files");
}

TEST(size_is_limited_over_all_files) {
    const Folder folder;
    folder.write("half", std::string(600000, '#'));
    check_contains(mistakes_of(folder.write("top", "Include half\nInclude half")), "1024 KiB");
    check_contains(error_of(load_config(folder.write("big", std::string(2000000, '#')))),
                   "1024 KiB");
}

TEST(only_regular_files_are_read) {
    const Folder folder;
    check_equal(::mkfifo((folder / "fifo").c_str(), 0600), 0);
    for (const auto& file : {folder / "fifo", folder / ".", std::filesystem::path("/dev/zero")}) {
        check_contains(error_of(load_config(file)), "not a regular file");
        check_contains(mistakes_in("Include " + file.native()), "not a regular file");
        check_contains(error_of(parse("StartupScript=" + file.native())), "not a regular file");
    }
    check(load_config(folder / "none").error().kind == ErrorKind::not_found);
}
