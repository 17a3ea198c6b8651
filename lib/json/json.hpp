#pragma once

#include "base/result.hpp"

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

struct json_t;

namespace slices {

/// A reference to a jansson value; copies share it. Reading never fails: what is missing or of
/// another type reads as null, empty or zero, which is how Google's replies are meant to be read.
class Json {
public:
    Json() = default;
    Json(std::string_view text); ///< Bytes that are not UTF-8 become U+FFFD.
    Json(const std::string& text) : Json(std::string_view(text)) {}
    Json(const char* text) : Json(std::string_view(text)) {}
    Json(bool truth);
    Json(double number);
    template <std::integral Integer>
    Json(Integer number) : Json(from_integer(static_cast<std::int64_t>(number))) {}
    template <typename T>
    Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}
    template <typename T>
    Json(const std::vector<T>& elements) : Json(array()) {
        for (const auto& element : elements) {
            append(element);
        }
    }

    Json(const Json& other);
    Json(Json&& other) noexcept : value_(std::exchange(other.value_, nullptr)) {}
    Json& operator=(Json other) noexcept;
    ~Json();

    static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
    static Json array(std::initializer_list<Json> elements = {});
    static Result<Json> parse(std::string_view text);

    void set(std::string_view key, const Json& value);
    void append(const Json& element);

    [[nodiscard]] Json operator[](std::string_view key) const;
    [[nodiscard]] bool is_null() const;
    [[nodiscard]] bool is_object() const;
    [[nodiscard]] bool is_true() const;
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::int64_t integer() const;
    /// Also reads a whole number in a string, which is how Google writes 64-bit ones.
    [[nodiscard]] std::optional<double> number() const;
    [[nodiscard]] std::vector<Json> elements() const;
    [[nodiscard]] std::vector<std::string> keys() const;

    /// Members keep the order in which they were set.
    [[nodiscard]] std::string compact() const;
    [[nodiscard]] std::string pretty() const;

private:
    static Json adopt(json_t* value);
    static Json from_integer(std::int64_t number);
    [[nodiscard]] json_t* or_null() const;
    [[nodiscard]] std::string dump(std::size_t flags) const;

    json_t* value_ = nullptr;
};

} // namespace slices
