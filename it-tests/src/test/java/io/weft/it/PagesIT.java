package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Browser;
import io.weft.it.support.Needs;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.By;

/** The web UI in Chromium. Each test ends with a clean console. */
class PagesIT {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  @RegisterExtension final Weft weft = new Weft();
  private Browser browser;

  @BeforeEach
  void open() {
    browser = new Browser();
  }

  @AfterEach
  void close() {
    try (Browser used = browser) {
      if (used != null) {
        assertThat(used.complaints()).isEmpty();
      }
    }
  }

  @Test
  void anOperatorFollowsAJobKillsAnotherAndDrainsANode() {
    Api api = weft.dev("--nodes", "2");
    browser.signIn(api);
    browser.driver().executeScript("window.neverReloaded = true");
    browser.click("Apps");
    browser.sees("main", "No apps yet");

    weft.run(
        "run",
        "--detach",
        "--name",
        MARKUP,
        "--",
        "sh",
        "-c",
        "echo '" + MARKUP + "'; " + weft.awaitFile("go") + "; echo goodbye");
    browser.sees("tbody tr", MARKUP, "running");
    browser.click("Map");
    browser.sees(".legend", MARKUP);
    browser.sees(".rack header", "2 nodes · ");
    browser.click(MARKUP);
    browser.sees("pre.log", MARKUP);
    assertThat(browser.texts("main img")).isEmpty();
    weft.write("go", "");
    browser.sees("pre.log", MARKUP + "\ngoodbye");
    browser.sees("h1", "succeeded");
    browser.type("Find in the log", "BYE");
    browser.sees("pre.log mark", "bye");

    browser.click("Submit");
    browser.type("spec", "{name: endless, tasks: {a: {command: [sleep, 1h]}}}");
    browser.driver().findElement(By.cssSelector("form.form button.primary")).click();
    browser.sees("dialog[open]", "Submit this spec?");
    browser.click("Submit");
    browser.sees("h1", "endless", "running");
    browser.confirm("Kill");
    browser.sees("h1", "killed");
    assertThat(api.get("/apps/last").get("state").asText()).isEqualTo("KILLED");

    browser.click("Nodes");
    browser.click("node2");
    browser.confirm("Drain", "deadline", "1s");
    browser.sees("h1", "node2", "drained");
    browser.driver().findElement(By.tagName("body")).sendKeys("6");
    browser.sees("tbody tr", "node2 was told to drain");
    browser.sees("tbody tr", MARKUP + " was submitted");
    assertThat(browser.driver().executeScript("return window.neverReloaded")).isEqualTo(true);
  }

  @Test
  @Tag("slow")
  void failuresAreCountedAsAttemptsAndNotAsTasks() {
    Api api = weft.dev();
    api.awaitEnd(api.submit("tasks: {a: {command: ['false'], retries: 1}}"), "FAILED");
    browser.signIn(api);

    browser.click("Apps");

    browser.sees("tbody tr", "0 of 1 done · 2 failed attempts");
  }

  @Test
  void aUserDeploysAndSteersAServiceButNothingOfAnothers() {
    Api api = weft.dev("--cpus", "4");
    Needs.otherUsers(api);
    String theirs = api.submit("tasks: {a: {command: [sleep, 1h]}}");
    weft.env.put("WEFT_TOKEN", weft.run("token", "create", "--user", "guest").strip());
    browser.driver().get(weft.run("ui").strip());
    browser.sees("aside", "guest");

    for (String greeting : List.of("hi", "hello")) {
      browser.driver().get(api.url() + "/submit?what=jar");
      browser.type("files", Weft.EXAMPLES.resolve("target/examples.jar").toString());
      browser.type("verticle", "io.weft.examples.Greeter");
      browser.type("name", "greetings");
      browser.type("config", "{\"greeting\": \"" + greeting + "\"}");
      browser.confirm("Deploy");
      browser.sees(
          "[aria-label=Services]",
          greeting.equals("hi") ? "at version 1" : "at version 2",
          "greeter");
      if (greeting.equals("hi")) {
        browser.sees("[aria-label=Services]", "1 of 1");
        browser.confirm("Scale", "instances", "2");
      }
      browser.sees("[aria-label=Services]", "of 2");
    }
    browser.sees("[aria-label=Figures] tbody", "greeter", "–", "MiB");
    browser.sees("[aria-label='What changed']", "config.greeting: hi -> hello");
    browser.confirm("Roll back");
    browser.sees("[aria-label=Events]", "was rolled back");
    String queue = api.get("/apps/" + theirs).get("queue").asText();
    browser.confirm("Move", "queue", queue);
    browser.sees(".facts", queue);

    browser.driver().get(api.url() + "/apps/" + theirs);
    browser.sees("main", "The rest is private");
    assertThat(browser.texts("main button")).isEmpty();
    browser.driver().get(api.url() + "/nodes/node1");
    browser.sees("h1", "node1");
    assertThat(browser.texts("main button")).isEmpty();
  }

  @Test
  @Tag("slow")
  void aPageRidesOutAFailoverAndTheLossOfItsResourceManager() {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 1, "")) {
      String first = cluster.awaitWhole();
      cluster.api(first).submit("{name: before, tasks: {a: {command: [sleep, 1h]}}}");
      browser.signIn(cluster.api(first));
      browser.click("Events");
      browser.sees("tbody tr", "before was submitted");

      weft.run("cluster", "failover");
      String second = cluster.awaitWhole();
      browser.sees("main:not(.stale) tbody tr", second + " became active");
      assertThat(browser.complaints()).isEmpty();

      cluster.crash(List.of(first, second));
      browser.sees(".banner", "This view is stale");
      cluster.start(second);
      cluster
          .api(cluster.awaitActive(cluster.managersBut(first)))
          .submitUntilAnswered("{name: after, tasks: {a: {command: ['true']}}}", "after");
      browser.sees(
          "main:not(.stale)", "before was submitted", "after succeeded", "another ResourceManager");
      browser.driver().get("about:blank");
      // Chromium itself notes each request that fails, and a page cannot stop it.
      assertThat(browser.complaints())
          .allMatch(
              line ->
                  line.contains("/internal/v1/views/events")
                      && line.contains("Failed to load resource"));
    }
  }

  @Test
  @Tag("slow")
  void theDemoFillsEveryViewFromTheLinkThatItPrints() {
    Running dev = weft.startDev("--demo");
    dev.awaitReady();
    browser
        .driver()
        .get(
            dev.err()
                .lines()
                .filter(line -> line.contains("#code="))
                .findFirst()
                .orElseThrow()
                .replaceFirst(".* ", ""));

    browser.sees("main", "sweep");
    browser.click("Queues");
    browser.sees("main", "research", "reports");
    browser.click("Events");
    browser.sees(
        "main", "sweep must give back", "nightly succeeded", "primes succeeded", "too-big failed");
    browser.click("Apps");
    browser.click("nightly");
    browser.sees("[aria-label=Tasks]", "extract", "publish");
    assertThat(dev.err()).doesNotContain("leaves out");
  }
}
