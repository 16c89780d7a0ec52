#include "browser.hpp"

#include <sys/socket.h>
#include <unistd.h>

namespace steinlab::testing {

Browser::Browser() {
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    socket_ = ends[0];
    const timeval patience{60, 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const char* chosen = std::getenv("STEINLAB_CHROMIUM");
    Words command{chosen != nullptr ? chosen : "chromium",
                  "--headless",
                  "--remote-debugging-pipe",
                  "--disable-gpu",
                  "--disable-quic",
                  "--no-first-run",
                  "--disable-background-networking",
                  "--disable-component-update",
                  "--disable-sync",
                  "--user-data-dir=" + (scratch_.path / "profile").string()};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    child_ = scratch_.start(command, {ends[1], ends[1]});
    close(ends[1]);
    const Json target = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
    session_ = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
    for (const char* method : {"Page.enable", "Runtime.enable", "Log.enable", "Network.enable"}) call(method);
}

Browser::~Browser() {
    close(socket_);  // it quits when its pipe ends
    scratch_.finish(child_);
}

void Browser::open(const fs::path& file, int width) {
    call("Emulation.setDeviceMetricsOverride",
         {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
    url_ = "file://" + file.string();
    is_loaded_ = false;
    call("Page.navigate", {{"url", url_}});
    while (!is_loaded_) receive();
}

Json Browser::evaluate(const std::string& expression) {
    const Json reply =
        call("Runtime.evaluate", {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
    if (reply.contains("exceptionDetails")) throw std::runtime_error(reply.dump());
    return reply["result"].value("value", Json());
}

Json Browser::call(const std::string& method, const Json& parameters) {
    Json request{{"id", ++calls_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) request["sessionId"] = session_;
    const std::string text = request.dump();
    send(socket_, text.c_str(), text.size() + 1, MSG_NOSIGNAL);
    Json reply;
    while (!reply.contains("id")) reply = receive();
    if (reply.contains("error")) throw std::runtime_error(reply.dump());
    return reply["result"];
}

Json Browser::receive() {
    while (unread_.find('\0') == std::string::npos) {
        std::array<char, 1 << 16> block{};
        const auto size = recv(socket_, block.data(), block.size(), 0);
        if (size <= 0) throw std::runtime_error("Chromium does not answer: " + contents(scratch_.path / ".error"));
        unread_.append(block.data(), size);
    }
    const std::size_t end = unread_.find('\0');
    Json message = Json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);

    const std::string method = message.value("method", "");
    is_loaded_ = is_loaded_ || method == "Page.loadEventFired";
    if (method == "Runtime.exceptionThrown" || method == "Runtime.consoleAPICalled" || method == "Log.entryAdded") {
        complaints.push_back(message["params"].dump());
    } else if (method == "Network.requestWillBeSent") {
        const std::string url = message["params"]["request"]["url"];
        if (url != url_ && !url.starts_with("data:")) complaints.push_back(url);
    }
    return message;
}

}  // namespace steinlab::testing
