package io.weft.it;

import static io.weft.it.support.Timing.millis;
import static io.weft.it.support.Timing.percentile;
import static io.weft.it.support.Timing.rounds;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Held;
import io.weft.it.support.SessionSite;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How much Bob's jobs notice of Alice's web site, which has 100,000 sessions in shared data. */
@Tag("benchmark")
class SessionsBenchmark {
  private static final int SESSIONS = 100_000;
  private static final int REQUESTS_PER_SECOND = 1000;
  private static final int SUBMITS = 100;

  /** Long enough for the journal to take a snapshot meanwhile. */
  private static final Duration LOAD = Duration.ofSeconds(15);

  @RegisterExtension final Weft weft = new Weft();
  private final SessionSite site = new SessionSite(weft);
  private Api alice;
  private Api bob;

  @ParameterizedTest
  @ValueSource(ints = {100, 2000})
  void aJobBesideSessions(int bytes) throws IOException {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    cluster.startNode("node1", "cpus: 4").awaitReady();
    alice = cluster.api().as("alice");
    bob = cluster.api().as("bob");
    weft.env.put("WEFT_TOKEN", alice.token());
    site.deploy(1, 1);
    String sessions = "100,000 sessions of %,d bytes".formatted(bytes);
    double[] before = rounds(SUBMITS, SUBMITS, this::submitTrue);

    long emptyKib = Held.by(weft, cluster.managerPid()).heapKib();
    double loginMillis = millis(() -> site.login(SESSIONS, bytes, Duration.ofHours(1)));
    long fullKib = Held.by(weft, cluster.managerPid()).heapKib();
    double[] steady = beside(REQUESTS_PER_SECOND, "Steady requests on " + sessions);
    double[] flooded = beside(0, "A flood of requests on " + sessions);
    site.ask("clear");
    site.login(SESSIONS, bytes, Duration.ofMillis((long) (loginMillis * 1.5)));
    Eventually.holds(() -> assertThat(size()).isLessThan(SESSIONS));
    double[] expiring = whileTrue(() -> size() > 0);
    double[] quiet =
        DoubleStream.concat(
                DoubleStream.of(before), DoubleStream.of(rounds(0, SUBMITS, this::submitTrue)))
            .toArray();

    record(sessions + " and 1,000 requests a second", steady, quiet);
    record(sessions + " and a flood of requests", flooded, quiet);
    record("the expiry of " + sessions, expiring, quiet);
    Figure.cost("Heap for each of " + sessions, "bytes", (fullKib - emptyKib) * 1024.0 / SESSIONS)
        .record();
  }

  private double[] beside(int perSecond, String name) {
    alice.request(SessionSite.APP, "load0", "" + perSecond);
    long start = System.nanoTime();
    double[] submits = whileTrue(() -> System.nanoTime() - start < LOAD.toNanos());
    long requests = Long.parseLong(alice.request(SessionSite.APP, "rest0", "0"));
    Figure.rate(name, "a second", requests * 1e9 / (System.nanoTime() - start)).record();
    return submits;
  }

  private double[] whileTrue(BooleanSupplier goesOn) {
    DoubleStream.Builder samples = DoubleStream.builder();
    do {
      samples.add(submitTrue());
    } while (goesOn.getAsBoolean());
    return samples.build().toArray();
  }

  private static void record(String load, double[] submits, double[] quiet) {
    Figure.cost("Submit to finished, beside " + load, "ms", submits)
        .against("no sessions", quiet)
        .record();
    Figure.cost("Its 99th percentile, beside " + load, "ms", percentile(submits, 99))
        .against("no sessions", percentile(quiet, 99))
        .record();
  }

  private int size() {
    return Integer.parseInt(alice.request(SessionSite.APP, "size0", "0"));
  }

  /** The event stream ends once the app and all its containers have. */
  private double submitTrue() {
    return millis(
        () -> {
          String app = bob.submit("tasks: {t: {command: ['true']}}");
          assertThat(bob.send("GET", "/apps/" + app + "/updates", "").body()).contains("SUCCEEDED");
        });
  }
}
