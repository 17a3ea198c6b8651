#include "config/config.hpp"

#include "base/text.hpp"
#include "catalog/registry.hpp"
#include "config/accounts.hpp"
#include "config/budget_rules.hpp"
#include "config/lint.hpp"
#include "config/login_rules.hpp"
#include "config/sets.hpp"
#include "config/values.hpp"

#include <algorithm>

namespace slices {
namespace {

constexpr std::size_t max_sets = 1000;
constexpr std::size_t max_budgets = 1000;

/// A misspelt NodeSet or LoginSet still starts a set. Otherwise every key after it would be
/// reported as well.
Scope scope_of(const Statement& statement) {
    for (const Setting& setting : statement.settings) {
        if (closest(setting.key, {"Budget"})) {
            return budget_scope;
        }
        if (const auto opener = closest(setting.key, {"NodeSet", "LoginSet"});
            opener && !setting.is("NodeSets")) {
            return *opener == "NodeSet" ? node_scope : login_scope;
        }
    }
    return global_scope;
}

/// Puts a Config together from a document, and checks the rules that span several lines.
class ConfigBuilder {
public:
    explicit ConfigBuilder(Document& document)
        : document_(document), errors_(document.errors), global_(global_scope, errors_) {}

    Result<Config> run(const std::filesystem::path& file) {
        read_global_lines();
        config_ = global_.draft.config;
        for (const Statement& statement : document_.statements) {
            if (const Scope scope = scope_of(statement); (scope & set_scopes) != 0) {
                if (!read_set(statement, scope)) {
                    break;
                }
            }
        }
        if (document_.is_complete) {
            if (!global_.has("Project")) {
                errors_.add(SourceLine{file}, "Project is missing; add a line Project=ID");
            }
            read_budgets();
            check_login_rules(config_, global_, login_sections_, node_sections_);
            resolve_accounts(config_, global_, login_sections_, node_sections_);
        }
        if (const auto result = errors_.to_result(); !result) {
            return pass_on(result);
        }
        lint_account_names(global_, warnings_);
        for (const auto* sections : {&login_sections_, &node_sections_}) {
            for (const Section& section : *sections) {
                lint_account_names(section, warnings_);
            }
        }
        if (config_.node_sets.empty()) {
            warnings_.add(SourceLine{file}, "there is no NodeSet, so no job can have a layout");
        }
        config_.warnings = warnings_.messages();
        return std::move(config_);
    }

private:
    /// Global lines are read first, because they apply to every set wherever they are in the file.
    void read_global_lines() {
        const Statement* set_above = nullptr;
        for (const Statement& statement : document_.statements) {
            if (scope_of(statement) != global_scope) {
                set_above = &statement;
                continue;
            }
            const bool looks_continued =
                set_above != nullptr && statement.indented && !set_above->indented;
            for (const Setting& setting : statement.settings) {
                if (errors_.full()) {
                    return;
                }
                const Key* key = find_key(setting.key);
                if (looks_continued && key != nullptr && key->scopes == all_scopes) {
                    errors_.add(setting,
                                fmt::format("this is indented under {} but would hold for every "
                                            "set; end the line before with \\, or unindent this",
                                            set_above->settings.front().text()));
                } else {
                    global_.read(setting);
                }
            }
            if (!looks_continued) {
                set_above = nullptr;
            }
        }
    }

    /// Returns false if reading must stop.
    bool read_set(const Statement& statement, Scope scope) {
        if (login_sections_.size() + node_sections_.size() == max_sets) {
            errors_.add(statement.settings.front(),
                        fmt::format("this is over the limit of {} sets; merge some", max_sets));
            document_.is_complete = false;
            return false;
        }
        auto& sections = scope == node_scope ? node_sections_ : login_sections_;
        Section& section = sections.emplace_back(scope, errors_);
        section.draft.vm = global_.draft.vm;
        section.draft.vm.site_hardware = site_hardware();
        section.draft.nodes.max_restarts = global_.draft.nodes.max_restarts;
        section.draft.nodes.default_stall = global_.draft.nodes.default_stall;
        section.draft.nodes.idle_notice = global_.draft.nodes.idle_notice;
        for (const Setting& setting : statement.settings) {
            if (errors_.full()) {
                return false;
            }
            section.read(setting);
        }
        check_unique_name(section, scope == node_scope ? "NodeSet" : "LoginSet");
        if (scope == node_scope) {
            add_node_set(section);
        } else {
            config_.login_sets.push_back(finish_login_set(section, global_));
        }
        return true;
    }

    void read_budgets() {
        for (const Statement& statement : document_.statements) {
            if (scope_of(statement) != budget_scope || errors_.full()) {
                continue;
            }
            if (config_.budgets.size() == max_budgets) {
                return errors_.add(
                    statement.settings.front(),
                    fmt::format("this is over the limit of {} budgets; merge some", max_budgets));
            }
            Section section(budget_scope, errors_);
            for (const Setting& setting : statement.settings) {
                section.read(setting);
            }
            if (const std::string& name = section.draft.budget.name;
                !name.empty() && std::ranges::count(config_.budgets, name, &Budget::name) > 0) {
                section.reject("Budget", "this name is used twice; rename one budget");
            }
            config_.budgets.push_back(finish_budget(section, config_));
        }
    }

    /// Login sets and node sets share one namespace, since their VMs do.
    void check_unique_name(Section& section, std::string_view key) {
        if (!section.is_valid({key})) {
            return;
        }
        const auto [first, is_new] = names_.emplace(section.draft.name, section.at(key).place);
        if (!is_new) {
            section.reject(key, fmt::format("this name is used twice, first at {}; rename one set",
                                            first->second.text()));
        }
    }

    void add_node_set(Section& section) {
        const NodeSet& set = config_.node_sets.emplace_back(finish_node_set(section, global_));
        lint_node_set(set, section, warnings_);
        const bool fitted = nodes_ <= max_nodes;
        nodes_ += set.hosts;
        if (fitted && nodes_ > max_nodes) {
            section.reject("Hosts", fmt::format("that makes {} nodes in all; keep to Slurm's {}",
                                                nodes_, max_nodes));
        }
        const std::pair<std::string, std::string> is_default{"Default", "YES"};
        if (std::ranges::count(set.partition, is_default) > 0) {
            if (default_set_) {
                section.reject("Default", fmt::format("{} is the default partition too; keep one",
                                                      *default_set_));
            }
            default_set_ = set.name;
        }
    }

    Document& document_;
    Diagnostics& errors_;
    Diagnostics warnings_;
    Section global_;
    Config config_;
    std::vector<Section> login_sections_; ///< One for each of `config_.login_sets`.
    std::vector<Section> node_sections_;  ///< One for each of `config_.node_sets`.
    std::map<std::string, SourceLine> names_;
    std::uint32_t nodes_ = 0;
    std::optional<std::string> default_set_;
};

} // namespace

const NodeSet* Config::find_node_set(std::string_view name) const {
    const auto found = std::ranges::find(node_sets, name, &NodeSet::name);
    return found == node_sets.end() ? nullptr : &*found;
}

Result<Config> load_config(const std::filesystem::path& file) {
    auto document = read_document(file, ConfigFormat::slices);
    if (!document) {
        return pass_on(document);
    }
    return use_site_hardware(file.parent_path() / site_hardware_name).and_then([&] {
        return ConfigBuilder(*document).run(file);
    });
}

Result<Config> parse_config(std::string_view text, const std::filesystem::path& file) {
    auto document = parse_document(text, file, ConfigFormat::slices);
    return ConfigBuilder(document).run(file);
}

std::string cluster_in_names(std::string_view cluster_name) {
    std::string name = lower(cluster_name);
    std::ranges::replace_if(name, [](char c) { return c == '_' || c == '.'; }, '-');
    return name;
}

std::string host_name(std::string_view cluster, std::string_view set, std::uint32_t index) {
    return fmt::format("{}-{}-{}", cluster, set, index);
}

std::optional<std::pair<std::string, std::uint32_t>> split_host_name(std::string_view cluster,
                                                                     std::string_view name) {
    const auto dash = name.rfind('-');
    const auto index = parse_number(name.substr(dash + 1));
    if (!index || !name.starts_with(fmt::format("{}-", cluster)) || dash <= cluster.size()) {
        return std::nullopt;
    }
    return std::pair(std::string(name.substr(0, dash).substr(cluster.size() + 1)), *index);
}

Result<> check_host_names(const Config& config, std::string_view cluster) {
    if (!is_resource_name(fmt::format("{}0", cluster))) {
        return refuse("the cluster name \"{}\" cannot begin a VM's name; use letters, digits, "
                      "hyphens and underscores, with a letter first",
                      excerpt(cluster));
    }
    std::vector<std::string> causes;
    const auto check = [&](std::string_view key, std::string_view set, std::uint32_t count) {
        if (const auto last = host_name(cluster, set, count - 1); last.size() > max_name_length) {
            causes.push_back(fmt::format("{}={}: the VM name {} is too long, with {} characters of "
                                         "at most {}; shorten the set's name or the cluster's",
                                         key, set, last, last.size(), max_name_length));
        }
    };
    for (const LoginSet& set : config.login_sets) {
        check("LoginSet", set.name, set.count);
    }
    for (const NodeSet& set : config.node_sets) {
        check("NodeSet", set.name, set.hosts);
    }
    return causes.empty() ? Result<>() : refuse("{}", join(causes, "\n"));
}

bool has_our_feature(std::string_view features) {
    return std::ranges::count(split(features, ','), our_feature) > 0;
}

} // namespace slices
