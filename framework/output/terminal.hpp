#pragma once

#include "host/stopwatch.hpp"
#include "study_tables.hpp"

namespace steinlab {

/// A bar with the time left, on standard error if that is a terminal. It clears its line when it goes.
class ProgressBar {
public:
    explicit ProgressBar(bool wanted);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    /// As in `[###   ] step 3/6, 2 s left`.
    void show(double share_done, const char* unit, Index count, Index total);
    void clear() const;

private:
    bool enabled_;
    Stopwatch clock_;
    double shown_at_ = 0;
};

/// The short table that ends a run. With `list_parameters`, the first of them are in it.
std::string results_table(const std::string& title, const Results& results, bool list_parameters);

/// The same for a sweep: its means and paired differences.
std::string study_table(const Study& study);

/// In columns: the first to the left, the others to the right.
std::string aligned(const TextTable& table);

/// Control characters as spaces, so that a user's text cannot drive the terminal.
std::string printable(std::string text);

}  // namespace steinlab
