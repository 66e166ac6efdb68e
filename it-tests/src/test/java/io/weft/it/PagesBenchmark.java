package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Browser;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.StandInNodes;
import io.weft.it.support.Thorough;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import io.weft.nm.NodeManagerSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * How quick and how large the views of a big cluster are, beside those of the same cluster before
 * it was filled.
 */
@Tag("benchmark")
class PagesBenchmark {
  private static final int NODES = 1000;
  private static final int APPS = 10_000;
  private static final int LIVE_APPS = 500;
  private static final int CONTAINERS = 50_000;
  private static final int ROUNDS = 9;
  private static final List<String> VIEWS =
      List.of("overview", "map", "queues", "apps", "nodes", "events");

  /** Resolves once a condition holds and the frame that shows it has been drawn. */
  private static final String SHOWN =
      """
      window.shown = (holds) => new Promise((done) => {
        const look = () => requestAnimationFrame(() => holds() ? setTimeout(() => done(performance.now())) : look());
        look();
      });
      window.firstView = shown(() => document.querySelector("main h1"));
      window.ask = (path, options) => fetch(path, {...options, headers: {Authorization: "Bearer " + localStorage.getItem("weft.token")}});
      """;

  private static final String CHANGE =
      """
      const [path, body, selector, text, done] = arguments;
      const start = performance.now();
      ask("/api/v1" + path, {method: "POST", body});
      shown(() => document.querySelector(selector)?.textContent.includes(text)).then((at) => done(at - start));
      """;

  /** The first line of a view's stream, and what follows in five seconds. */
  private static final String PAYLOAD =
      """
      const [view, done] = arguments;
      ask("/internal/v1/views/" + view, {signal: AbortSignal.timeout(5000)}).then(async ({body}) => {
        let text = "";
        await body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({write: (chunk) => { text += chunk; }})).catch(() => {});
        done([text.indexOf("\\n"), text.length - text.indexOf("\\n")]);
      });
      """;

  @RegisterExtension final Weft weft = new Weft();
  private Browser browser;
  private Api api;
  private int changes;

  @Test
  @Thorough
  void firstViewsPayloadsAndChanges() {
    try (Browser opened = new Browser();
        ReplicatedCluster cluster =
            new ReplicatedCluster(weft, null, "rm3", 1, "keepFinishedApps: " + APPS)) {
      api = cluster.api(cluster.awaitWhole());
      browser = opened;
      browser
          .driver()
          .executeCdpCommand("Page.addScriptToEvaluateOnNewDocument", Map.of("source", SHOWN));
      browser.signIn(api);
      List<Figure> small = measure();
      try (StandInNodes nodes =
          new StandInNodes(
              NodeManagerSettings.read(weft.path(cluster.config("node1"))), NODES, 64)) {
        fill();
        List<Figure> large = measure();
        for (int row = 0; row < large.size(); row++) {
          large.get(row).against("one node and no app", small.get(row).weft()).record();
        }
      }
    }
  }

  private void fill() {
    Eventually.holds(() -> assertThat(api.get("/nodes")).hasSize(NODES + 1));
    IntStream.range(0, APPS)
        .parallel()
        .forEach(
            app ->
                api.submitUntilAnswered(
                    "{name: job%d, queue: team%d, tasks: {a: {command: %s, count: %d, memory: 1GiB, resources: {slot: 1}}}}"
                        .formatted(
                            app,
                            app % 20,
                            app < LIVE_APPS ? "[sleep, 1h]" : "['true']",
                            app < LIVE_APPS ? CONTAINERS / LIVE_APPS : 1),
                    "fill" + app));
    Eventually.holds(
        () ->
            assertThat(
                    Api.items(api.get("/apps")).stream()
                        .mapToInt(app -> app.at("/tasks/live").asInt())
                        .sum())
                .isEqualTo(CONTAINERS));
    assertThat(api.get("/apps").size()).isGreaterThanOrEqualTo(APPS);
  }

  private List<Figure> measure() {
    List<Figure> figures = new ArrayList<>();
    for (String view : VIEWS) {
      figures.add(timed(view + ", first view", () -> open(view)));
      List<?> bytes = (List<?>) browser.driver().executeAsyncScript(PAYLOAD, view);
      figures.add(
          Figure.cost(
              "Web UI, " + view + ", first payload",
              "kB",
              ((Number) bytes.get(0)).doubleValue() / 1000));
      figures.add(
          Figure.cost(
              "Web UI, " + view + ", at rest",
              "kB/s",
              ((Number) bytes.get(1)).doubleValue() / 5000));
    }
    for (String view : List.of("overview", "apps", "events")) {
      open(view);
      figures.add(
          timed(
              view + ", a submit on screen",
              () ->
                  change(
                      "/apps",
                      "{name: change%d, tasks: {a: {command: ['true']}}}".formatted(++changes),
                      "main",
                      "change" + changes)));
    }
    open("map");
    figures.add(timed("map, a drain on screen", this::drain));
    return figures;
  }

  private double drain() {
    double millis = change("/nodes/node1/drain?deadline=1h", "", ".tile.warn", "node1");
    change("/nodes/node1/resume", "", ".tile.good:has([href$='/node1'])", "node1");
    return millis;
  }

  private double open(String view) {
    browser.driver().executeCdpCommand("Network.clearBrowserCache", Map.of());
    browser.driver().get(api.url() + "/" + view.replace("overview", ""));
    return ((Number) browser.driver().executeAsyncScript("firstView.then(arguments[0])"))
        .doubleValue();
  }

  private double change(String path, String body, String selector, String text) {
    return ((Number) browser.driver().executeAsyncScript(CHANGE, path, body, selector, text))
        .doubleValue();
  }

  private static Figure timed(String what, DoubleSupplier round) {
    return Figure.cost("Web UI, " + what, "ms", Timing.rounds(0, ROUNDS, round));
  }
}
