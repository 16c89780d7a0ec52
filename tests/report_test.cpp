#include "support/browser.hpp"

namespace steinlab::testing {

TEST_CASE("The report's slider and play button move the particles") {
    Scratch scratch;
    Browser browser;
    for (const char* name : {"banana", "mixture_1d", "funnel"}) {
        browser.open(scratch.run(experiment(name), {"sampler.steps=500"}).folder / "report.html");
        const auto dots = [&] {
            return browser.evaluate("document.querySelector('.particles .points').getAttribute('d')");
        };
        const auto readout = [&] { return browser.evaluate("document.querySelector('output').textContent"); };
        const Json last = dots();
        CHECK(readout() == "step 500");
        browser.evaluate(
            "{ const slider = document.querySelector('input'); slider.value = 0; slider.dispatchEvent(new "
            "Event('input')); }");
        CHECK(readout() == "step 0");
        CHECK(dots() != last);
        browser.evaluate("document.querySelector('button').click(); new Promise((done) => setTimeout(done, 300))");
        CHECK(readout() != "step 0");
    }
    CHECK_THAT(browser.complaints, Catch::Matchers::Equals(Words()));
}

TEST_CASE("Reports draw their charts without a fault and fit a phone") {
    Scratch scratch;
    Browser browser;
    const auto shows = [&](const char* name, const Words& settings, const char* text) {
        INFO(name);
        browser.open(scratch.run(experiment(name), settings).folder / "report.html", 360);
        CHECK_THAT(browser.evaluate("document.body.innerText").get<std::string>(),
                   Contains(text) && Contains("Recipe"));
        CHECK(browser.evaluate("document.querySelectorAll('figure > div > svg').length") > 0);
        CHECK(browser.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth") == true);
        CHECK(browser.evaluate(
                  "/NaN|undefined/.test(document.querySelector('main').innerHTML.replace(/data:[^\"]*/g, ''))") ==
              false);
    };
    shows("boston", {}, "Predicted against observed");
    shows("iris", {"output.pairs=[['intercept', 2]]"}, "beta[sepal_width] against intercept");
    shows("iris", {}, "ROC curve");
    shows("mixture_annealed", {}, "Annealing weight");
    shows("collapse", {"sampler.steps=50"}, "true spread");
    shows("gaussian", {"sampler.particles=1", "sampler.steps=0"}, "step 0");
    shows("gaussian", {"target.mean=1e8", "init.mean=1e8"}, "Converged");
    CHECK_THAT(browser.complaints, Catch::Matchers::Equals(Words()));
}

TEST_CASE("A title or column that looks like markup appears as text") {
    Scratch scratch;
    const std::string nasty = "</script><b>/*DATA*/<!--";
    scratch.write("t.csv", nasty + ",y\n1,0\n2,1\n3,0\n4,1\n");
    const auto run =
        scratch.run(experiment("iris"), {"title=" + nasty, "data={ type = 'table', path = 't.csv', response = 'y' }"});
    Browser browser;
    browser.open(run.folder / "report.html");
    CHECK(browser.evaluate("document.querySelector('h1').textContent") == nasty);
    CHECK(browser.evaluate("document.querySelector('td').textContent") == "beta[" + nasty + "]");
    CHECK(browser.evaluate("document.querySelectorAll('b').length") == 0);
    CHECK_THAT(browser.complaints, Catch::Matchers::Equals(Words()));

    // The watch on the console and the network does work.
    browser.evaluate("console.error('test'); fetch('http://127.0.0.1:9/').catch(() => {})");
    CHECK_FALSE(browser.complaints.empty());
}

TEST_CASE("The report stays under 3 MB for many particles, steps or dimensions") {
    Scratch scratch;
    for (const Words& settings : {Words{"target.dimension=2", "sampler.particles=2000", "sampler.steps=200"},
                                  Words{"target.dimension=2", "sampler.particles=5", "sampler.steps=200000"},
                                  Words{"target.dimension=20000", "sampler.particles=10", "sampler.steps=5"}}) {
        CHECK(file_size(scratch.run(experiment("collapse"), settings).folder / "report.html") < 3'000'000);
    }
}

TEST_CASE("The animation is a GIF that a browser can show, and both pictures can be switched off") {
    Scratch scratch;
    const auto run = scratch.run(experiment("funnel"), {"sampler.steps=100"});
    Browser browser;
    browser.open(run.folder / "animation.gif");
    CHECK(browser.evaluate("document.querySelector('img').naturalWidth") == 480);
    CHECK_FALSE(exists(scratch.run(experiment("banana"), {"output.animation=false"}).folder / "animation.gif"));
    const auto bare = scratch.run(experiment("banana"), {"output.report=false"});
    CHECK_FALSE(exists(bare.folder / "animation.gif"));
    CHECK_FALSE(exists(bare.folder / "report.html"));
}

}  // namespace steinlab::testing
