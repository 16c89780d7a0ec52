// The target `stan`, on a small library with BridgeStan's interface.
#include "support/program.hpp"

#include <netcdf.h>

namespace steinlab::testing {
namespace {

std::string recipe_in(const Scratch& scratch, const std::string& data) {
    scratch.write("data.json", data);
    return scratch.write("r.toml", "[target]\ntype = 'stan'\ndata = 'data.json'\nlibrary = '" +
                                       (test_plugins / "libbridge.so").string() + "'\n");
}

}  // namespace

TEST_CASE("A Stan model is sampled on its own scale, with its names and generated quantities") {
    Scratch scratch;
    const auto run = scratch.run(recipe_in(scratch, R"({"centre": -5})"), {GENERATE("sampler=auto", "sampler=nuts")});
    CHECK(run.has_converged());
    CHECK(run.parameter("mu")["mean"].get<double>() == Approx(-5).margin(0.1));
    CHECK(run.parameter("sigma")["q95"].get<double>() == Approx(std::exp(0.25 * 1.645)).epsilon(0.04));
    CHECK(run.parameter("m[2,1]")["mean"] == 21);
    CHECK(run.parameter("coin")["mean"].get<double>() == Approx(0.5).margin(0.05));
}

TEST_CASE("posterior.nc holds the draws by chain, and a column-major matrix by rows") {
    Scratch scratch;
    const auto run =
        scratch.run(recipe_in(scratch, R"({"centre": 0})"), {"sampler={ type = 'nuts', chains = 3, draws = 20 }"});
    int file = 0;
    int group = 0;
    REQUIRE(nc_open((run.folder / "posterior.nc").c_str(), NC_NOWRITE, &file) == NC_NOERR);
    REQUIRE(nc_inq_ncid(file, "posterior", &group) == NC_NOERR);
    const auto read = [&](const char* name, std::size_t size) {
        int variable = 0;
        std::vector<double> values(size);
        REQUIRE(nc_inq_varid(group, name, &variable) == NC_NOERR);
        REQUIRE(nc_get_var_double(group, variable, values.data()) == NC_NOERR);
        return values;
    };
    CHECK(read("mu", 60) == run.column("draws.csv", "mu"));
    const std::vector<double> matrices = read("m", 240);
    CHECK(std::vector(matrices.end() - 4, matrices.end()) == std::vector<double>{11, 12, 21, 22});
    CHECK(run.column("draws.csv", ".chain")[20] == 2);
    CHECK(run.column("draws.csv", ".iteration")[20] == 1);
    nc_close(file);
}

TEST_CASE("A Stan model's own complaints reach the user") {
    Scratch scratch;
    CHECK_THAT(scratch.attempt(recipe_in(scratch, "{}")).error,
               Contains("does not suit the model. variable does not exist"));
    CHECK_THAT(scratch.attempt(recipe_in(scratch, R"({"centre": -100})")).error, Contains("mu is too large"));
    const auto other = scratch.attempt("r.toml", {"target.library=" + (test_plugins / "target-gamma.so").string()});
    CHECK(other.status == 2);
    CHECK_THAT(other.error, Contains("it lacks bs_model_construct"));
    CHECK_THAT(scratch.attempt("r.toml", {"target.library=data.json"}).error, Contains("is not a shared library"));
}

}  // namespace steinlab::testing
