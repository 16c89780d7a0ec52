#pragma once

#include "program.hpp"

namespace steinlab::testing {

/// Headless Chromium, driven over its DevTools pipe.
class Browser {
public:
    Browser();
    Browser(const Browser&) = delete;
    Browser& operator=(const Browser&) = delete;
    ~Browser();

    /// Loads a file into a window of this width.
    void open(const fs::path& file, int width = 1100);
    /// The value of a JavaScript expression, once it has settled if it is a promise.
    Json evaluate(const std::string& expression);

    /// Console messages, exceptions, and requests for anything but the page itself.
    Words complaints;

private:
    Json call(const std::string& method, const Json& parameters = Json::object());
    Json receive();

    Scratch scratch_;
    int socket_ = -1;
    pid_t child_ = 0;
    int calls_ = 0;
    std::string session_;
    std::string url_;
    std::string unread_;
    bool is_loaded_ = false;
};

}  // namespace steinlab::testing
