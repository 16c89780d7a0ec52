#pragma once

#include "host/results.hpp"
#include "host/stopwatch.hpp"

namespace steinlab {

/// A bar with the time left, on standard error if that is a terminal. It clears its line when it goes.
class ProgressBar {
public:
    explicit ProgressBar(bool wanted);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void show(Index done, Index steps);

private:
    bool enabled_;
    Stopwatch clock_;
    double shown_at_ = 0;
};

/// The short table that ends a run. With `list_parameters`, the first of them are in it.
std::string results_table(const std::string& title, const Results& results, bool list_parameters);

/// Control characters as spaces, so that a user's text cannot drive the terminal.
std::string printable(std::string text);

}  // namespace steinlab
