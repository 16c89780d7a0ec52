#include "support/program.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

namespace steinlab::testing {
namespace {

/// Answers every HTTP request on a loopback port with one body.
class Server {
public:
    explicit Server(const std::string& body) {
        sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
        socklen_t size = sizeof address;
        REQUIRE(bind(socket_, reinterpret_cast<sockaddr*>(&address), size) == 0);
        listen(socket_, 1);
        getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
        url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/covtype.gz";
        const std::string reply =
            "HTTP/1.0 200 OK\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
        thread_ = std::jthread([this, reply] {
            for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) {
                std::array<char, 4096> request{};
                if (recv(client, request.data(), request.size(), 0) > 0)
                    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
            }
        });
    }
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server() {
        shutdown(socket_, SHUT_RDWR);
        thread_.join();
        close(socket_);
    }

    std::string url;

private:
    int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    std::jthread thread_;
};

}  // namespace

TEST_CASE("The Covertype download is checked and given its header") {
    const Scratch scratch;
    std::string row = "1";
    for (int k = 2; k <= 55; ++k) row.append(",").append(std::to_string(k));
    scratch.execute({"gzip", scratch.write("raw", row + "\n" + row + "\n")});
    const Server server(contents(scratch.path / "raw.gz"));
    const auto fetch = [&](const std::string& checksum) {
        return scratch.execute({"env", "no_proxy=127.0.0.1", "STEINLAB_SHARED=absent",
                                "STEINLAB_COVERTYPE_URL=" + server.url, "STEINLAB_COVERTYPE_SHA256=" + checksum,
                                source_folder / "tools/fetch-covertype", "data"});
    };

    const Outcome refused = fetch("");  // the real file's checksum
    CHECK(refused.status == 2);
    CHECK_THAT(refused.error, Contains("does not have the SHA-256 614360d0"));
    CHECK(fs::is_empty(scratch.path / "data"));

    REQUIRE(fetch(scratch.execute({"sha256sum", "raw.gz"}).out.substr(0, 64)).status == 0);
    const Table table = read_table(scratch.path / "data/covertype.csv.gz");
    CHECK(table.cells.rows == 2);
    CHECK(table.cells(1, table.find("cover_type").value()) == 55);
}

}  // namespace steinlab::testing
