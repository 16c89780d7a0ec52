#include "support/lab.hpp"

#include <fmt/ranges.h>

namespace steinlab::testing {
namespace {

/// The table's names and cells on one line.
std::string reading(const std::string& text, const TableFormat& format = {}) {
    const Scratch scratch;
    const Table table = read_table(scratch.write("t.csv", text), format);
    std::string result = fmt::format("{}", fmt::join(table.names, "|"));
    for (Index e = 0; e < table.cells.size(); ++e) {
        result += (e % table.cells.cols == 0 ? " / " : "|") + table.text(e / table.cells.cols, e % table.cells.cols);
    }
    return result;
}

std::shared_ptr<Data> load(const std::string& text, const std::string& options = "", const Demand& demand = {}) {
    const Scratch scratch;
    auto data = make<Data>(fmt::format("{{ type = 'table', path = '{}', response = 'y', scale = 'none' {} }}",
                                       scratch.write("t.csv", text), options));
    data->load(demand, Random());
    return data;
}

Matrix<double> inputs_of(const Data& data) {
    Matrix<double> inputs(std::ssize(data.training_rows), data.layout.shape[0]);
    data.gather(data.training_rows, inputs);
    return inputs;
}

std::string utf16(const std::string& ascii) {
    std::string bytes = "\xff\xfe";
    for (const char letter : ascii) bytes += {letter, '\0'};
    return bytes;
}

}  // namespace

TEST_CASE("A table reads the same however it was saved") {
    const std::string text = GENERATE(
        as<std::string>(),  //
        "a,b,c\n1.5,x,-2\n3,y,0.25\n", "a,b,c\r\n1.5,x,-2\r\n3,y,0.25", "a,b,c\r1.5,x,-2\r3,y,0.25\r",
        "\xef\xbb\xbf"
        "a,b,c\n1.5,x,-2\n3,y,0.25\n",
        utf16("a\tb\tc\r\n1.5\tx\t-2\r\n3\ty\t0.25\r\n"), "a;b;c\n1,5;x;-2\n3;y;0,25\n",
        "sep=;\na;b;c\n1.5;x;-2\n3;y;0.25\n", "a|b|c\n1.5|x|-2\n3|y|.25\n", "  a   b  c\n 1.5  x  -2\n 3  y  2.5e-1\n",
        "a, b, c\n+1.5, x, -2\n3, y, 0.25\n", "\"a\",\"b\",\"c\"\n\"1,5\",\"x\",\"-2\"\n\"3\",\"y\",\"0,25\"\n",
        "My results\n\na,b,c\n1.5,x,-2\n3,y,0.25\n", "My results,,\n,,\na,b,c\n1.5,x,-2\n,,\n\n3,y,0.25\n,,\n",
        "# made by me\na,b,c\n1.5,x,-2\n# halfway\n3,y,0.25\n", ",a,b,c\n0,1.5,x,-2\n1,3,y,0.25\n",
        "a b c\n\"1\" 1.5 x -2\n\"2\" 3 y 0.25\n", "a,b,c,,\n1.5,x,-2,,\n3,y,0.25,,\n",
        "a,b,c\n1.5,x,-2,\n3,y,0.25,\n");
    INFO(text);
    CHECK(reading(text) == "a|b|c / 1.5|x|-2 / 3|y|0.25");
}

TEST_CASE("Tables of one column, without a header, or with quoted line ends are read") {
    CHECK(reading("a\n1\n2\n") == "a / 1 / 2");
    CHECK(reading("1,2\n3,4\n") == "x1|x2 / 1|2 / 3|4");
    CHECK(reading("NA,2\n3,4\n5,6\n") == "x1|x2 / NA|2 / 3|4 / 5|6");
    CHECK(reading("1,2\n3,4\n", {"", "", true, {}}) == "1|2 / 3|4");
    CHECK(reading("a,b\n\"x,\n\"\"y\"\"\",1\n") == "a|b / x,\n\"y\"|1");
    CHECK(reading("caf\xe9,b\n1,2\n", {"", "", {}, {}, "windows-1252"}) == "café|b / 1|2");
}

TEST_CASE("A malformed or ambiguous table is refused with its line") {
    CHECK_THROWS_WITH(reading("a,b\n1,2\n3\n4,5\n"), Contains("t.csv:3") && Contains("1 cell"));
    CHECK_THROWS_WITH(reading("a,b\n\"x\ny\",2\n3,4,5\n6,7\n"), Contains("t.csv:4") && Contains("3 cells"));
    CHECK_THROWS_WITH(reading("a,b\n1,2\n3,4\n5,\"6\n"), Contains("t.csv:4") && Contains("quote"));
    CHECK_THROWS_WITH(reading("a\tb\n1,234\t5\n"), Contains("t.csv:2") && Contains("thousands"));
    CHECK_THROWS_WITH(reading("a,b\nkg,m\n1,2\n3,4\n"), Contains("could be the header"));
    CHECK_THROWS_WITH(reading("a,b\n1,caf\xe9\n"), Contains("t.csv:2") && Contains("encoding"));
    CHECK_THROWS_WITH(reading("a,a\n1,2\n"), Contains("two columns"));
    CHECK_THROWS_WITH(reading("a,b\n"), Contains("no rows"));
    CHECK_THROWS_WITH(reading(""), Contains("no rows"));
}

TEST_CASE("A long gzipped table is read whole and in order, and a cut one is refused") {
    const Scratch scratch;
    std::string text = "number,note\n";
    constexpr Index rows = 200'000;
    for (Index i = 0; i < rows; ++i) text += fmt::format("{},\"two\nlines\"\n{}", i, i % 1000 == 0 ? "\n" : "");
    REQUIRE(scratch.execute({"gzip", scratch.write("t.csv", text)}).status == 0);
    const Table table = read_table(scratch.path / "t.csv.gz");
    REQUIRE(table.cells.rows == rows);
    Index misplaced = 0;
    for (Index i = 0; i < rows; ++i) misplaced += table.cells(i, 0) == static_cast<double>(i) ? 0 : 1;
    CHECK(misplaced == 0);
    CHECK(table.lines.back() == 2 * rows + rows / 1000);

    resize_file(scratch.path / "t.csv.gz", file_size(scratch.path / "t.csv.gz") - 5);
    CHECK_THROWS_WITH(read_table(scratch.path / "t.csv.gz"), Contains("cut short"));
}

TEST_CASE("Text columns become indicators, and labels become classes") {
    const auto data = load("Size,colour,Y\n1,red,yes\n2,blue,no\n3,green,yes\n");
    CHECK(data->layout.features[2].name() == "colour=red");
    CHECK(distance(inputs_of(*data), matrix_of({{1, 0, 1}, {2, 0, 0}, {3, 1, 0}})) == 0);
    CHECK(data->responses == std::vector<double>{1, 0, 1});
    CHECK(load("x,y\n1,+1\n2,-1\n", "", {Demand::Response::binary})->responses == std::vector<double>{1, 0});
    CHECK(load("x,y\n1,1\n2,2.0\n3,7\n", ", positive = 2")->responses == std::vector<double>{0, 1, 0});
}

TEST_CASE("A missing or doubtful cell is never read silently") {
    const std::string gap = GENERATE("", "NA", "NaN", "?");
    const std::string text = "x,y\n1,2\n" + gap + ",3\n4,5\n";
    CHECK_THROWS_WITH(load(text), Contains("t.csv:3") && Contains("\"x\"") && Contains("data.missing"));
    CHECK(load(text, ", missing = 'drop'")->training_rows == std::vector<Index>{0, 2});
    CHECK_THROWS_WITH(load("x,y\n1,2\n1o,3\n4,5\n"), Contains("t.csv:3") && Contains("not a number"));
    CHECK_THROWS_WITH(load("x,y\n12%,2\n15%,3\n"), Contains("t.csv:2") && Contains("not a number"));
    CHECK_THROWS_WITH(load("x,y\n1,yes\n2,Yes\n3,no\n", ", positive = 'yes'"), Contains("Spell them alike"));
}

TEST_CASE("A row of totals is dropped, and an accent is one letter however it is encoded") {
    const Scratch scratch;
    const Table table = read_table(scratch.write("t.csv", "place,n\nJos\u00e9,1\nJose\u0301,2\nSumatra,4\nTotal,7\n"));
    CHECK(table.cells.rows == 3);
    CHECK(table.text(0, 0) == table.text(1, 0));
    CHECK(read_table(scratch.write("t.csv", "place,n\na,1\nb,2\nSumatra,4\n")).cells.rows == 3);
}

TEST_CASE("A LIBSVM file is read with its zeros, and a new one may lack the last features") {
    Scratch scratch;
    const Table table = read_table(scratch.write("a.txt", "# note\n-1\r\n+1 qid:4 1:0.5 3:-2e1 # more\n\n"));
    CHECK(table.names == Words{"label", "x1", "x2", "x3"});
    CHECK(std::ranges::equal(table.cells.flat(), std::array<double, 8>{-1, 0, 0, 0, 1, 0.5, 0, -20}));
    CHECK_THROWS_WITH(read_table(scratch.write("b.txt", "1 1:1\n1 3:1 2:1")),
                      Contains("b.txt:2: \"2:1\" does not fit"));
    CHECK_THROWS_WITH(read_table(scratch.write("b.txt", "1 99999999999:1")), Contains("past the limit"));

    std::string rows;
    for (int i = 0; i < 20; ++i) rows += "+1 1:1\n-1 2:1\n";
    scratch.write("a.txt", rows);
    const auto run = scratch.run(scratch.write(
        "r.toml", "data = { type = 'table', path = 'a.txt' }\nmodel = 'logistic_regression'\nsampler = 'svgd'"));
    CHECK_THAT(scratch.steinlab({"predict", run.folder, scratch.write("c.txt", "0 1:1")}).out, Contains("\n0,0.9"));
}

TEST_CASE("Mangled tables, LIBSVM files and JSON data are read or refused") {
    const char* wanted = std::getenv("STEINLAB_FUZZ_TRIALS");
    const Scratch scratch;
    const Words seeds{"title\n\na;b;\"c d\"\n1,5;x;2\n3;\"y\"\"\";NA\ntotal;;2\n", "+1 qid:1 1:0.5 7:2\n-1 2:1e3 # c\n",
                      R"({"a": [[1, 2], [3, "Inf"]], "b": ["x", "y"]})"};
    const std::string letters = "019.,;:\t \n\r\"#-e[]{}\xc3\xa9";
    int read = 0;
    const int trials = wanted != nullptr ? std::atoi(wanted) : 1500;
    for (int trial = 0; trial < trials; ++trial) {
        Random random(trial);
        std::string text = seeds[trial % 3];
        for (Index change = random.below(4); change >= 0; --change)
            text.replace(random.below(std::ssize(text)), random.below(3), random.below(3),
                         letters[random.below(std::ssize(letters))]);
        INFO(text);
        const std::string file = scratch.write("f", text);
        try {
            if (trial % 3 < 2) read_table(file);
            if (trial % 3 == 2)
                make<Data>("{ type = 'json', path = '" + file + "' }")
                    ->load({.variables = std::vector<Demand::Variable>{{"a"}, {"b"}}}, Random());
            ++read;
        } catch (const InputError&) {
        }
    }
    CHECK(read > trials / 20);
}

}  // namespace steinlab::testing
