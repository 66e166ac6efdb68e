package io.weft.server.doctor;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.RequestOptions;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.protocol.Headers;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.NodeReport;
import io.weft.sdk.internal.ApiClient;
import java.io.UncheckedIOException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** Checks a running cluster, and probes each daemon's clock and certificate from this host. */
public final class ClusterChecks {
  private static final long PROBE_TIMEOUT_MILLIS = 5000;
  private static final Duration TOLERABLE_SKEW = Duration.ofSeconds(2);
  private static final int PROBES_AT_ONCE = 50;

  /** {@code skew} is the least by which the daemon's clock can differ from this host's. */
  private record ProbeResult(Duration skew, @Nullable Instant certificateEnd) {}

  private final List<Check> checks = new ArrayList<>();
  private final Map<String, String> urlsById = new LinkedHashMap<>();
  private final @Nullable Vertx vertx;

  private ClusterChecks(@Nullable Vertx vertx) {
    this.vertx = vertx;
  }

  /** Asks the cluster for its ResourceManagers and nodes. {@link #run} probes them. */
  public static ClusterChecks of(Vertx vertx, ApiClient api) {
    ClusterChecks cluster = new ClusterChecks(vertx);
    try {
      cluster.checkManagers(api.cluster().await());
      cluster.checkNodes(api.nodes().await());
    } catch (Refusal refusal) {
      cluster.checks.add(Check.fail("cluster", refusal.getMessage()));
    }
    return cluster;
  }

  /** For a host that has no client settings. The only result is a warning that says so. */
  public static ClusterChecks withoutCluster() {
    ClusterChecks cluster = new ClusterChecks(null);
    cluster.checks.add(
        Check.warn(
            "cluster",
            "none is configured, so no clock or certificate is checked; set WEFT_URL and WEFT_TOKEN"));
    return cluster;
  }

  public List<Check> run() {
    if (vertx == null || urlsById.isEmpty()) {
      return checks;
    }
    // Trust any certificate: a probe sends no secret, and must see expired certificates too.
    HttpClient http =
        vertx.createHttpClient(
            new HttpClientOptions().setTrustAll(true).setVerifyHost(false).setKeepAlive(false));
    Map<String, ProbeResult> answers = new LinkedHashMap<>();
    List<String> ids = List.copyOf(urlsById.keySet());
    for (int first = 0; first < ids.size(); first += PROBES_AT_ONCE) {
      Map<String, Future<ProbeResult>> probes = new LinkedHashMap<>();
      ids.stream()
          .skip(first)
          .limit(PROBES_AT_ONCE)
          .forEach(id -> probes.put(id, probe(http, requireNonNull(urlsById.get(id)))));
      Future.join(List.copyOf(probes.values())).otherwiseEmpty().await();
      probes.forEach(
          (id, probe) -> {
            if (probe.succeeded()) {
              answers.put(id, probe.result());
            } else {
              checks.add(
                  Check.fail(
                      "reachability",
                      id
                          + " does not answer at "
                          + urlsById.get(id)
                          + ": "
                          + IoErrors.describe(probe.cause())));
            }
          });
    }
    if (!answers.isEmpty()) {
      checks.add(
          Check.ok("reachability", answers.size() + " of " + ids.size() + " daemons answer"));
      checkClocks(answers);
      checkCertificates(answers);
    }
    return checks;
  }

  private void checkManagers(ClusterReport report) {
    report.alerts().forEach(alert -> checks.add(Check.fail("cluster", alert)));
    boolean healthy =
        report.canTakeOver()
            || (report.resourceManagers().size() == 1 && report.active().isPresent());
    checks.add(
        healthy
            ? Check.ok("cluster", report.name() + " is at epoch " + report.epoch())
            : Check.fail("cluster", "no takeover is possible now: " + report.obstacle()));
    report
        .resourceManagers()
        .forEach(
            manager ->
                Optional.ofNullable(manager.url())
                    .ifPresent(url -> urlsById.put(manager.id(), url)));
  }

  private void checkSandbox(NodeReport node) {
    if (node.noSandbox() != null) {
      String users =
          node.onlyUser() == null ? "" : "; it takes only the work of " + node.onlyUser();
      checks.add(Check.warn("sandbox", node.id() + " has none, since " + node.noSandbox() + users));
    }
  }

  private void checkNodes(List<NodeReport> nodes) {
    if (nodes.isEmpty()) {
      checks.add(Check.warn("nodes", "none has joined; start one with 'weft start nm'"));
    }
    Map<Integer, Integer> nodesByJava = new TreeMap<>();
    nodes.forEach(
        node -> node.jdks().forEach(jdk -> nodesByJava.merge(jdk.version(), 1, Integer::sum)));
    nodesByJava.forEach(
        (version, count) ->
            checks.add(
                Check.ok(
                    "java", "%d is on %d of %d nodes".formatted(version, count, nodes.size()))));
    for (NodeReport node : nodes) {
      if (!node.reason().isEmpty()) {
        checks.add(Check.warn("nodes", node.id() + " is " + node.state() + ": " + node.reason()));
      }
      if (node.state() != NodeReport.State.LOST) {
        urlsById.put("node " + node.id(), node.url());
        checkSandbox(node);
      }
    }
  }

  private void checkClocks(Map<String, ProbeResult> answers) {
    List<Check> skewed =
        answers.entrySet().stream()
            .filter(each -> each.getValue().skew().compareTo(TOLERABLE_SKEW) > 0)
            .map(
                each ->
                    Check.fail(
                        "clocks",
                        "that of "
                            + each.getKey()
                            + " is "
                            + Durations.format(each.getValue().skew())
                            + " off this host's; run NTP on both"))
            .toList();
    checks.addAll(
        skewed.isEmpty()
            ? List.of(
                Check.ok(
                    "clocks",
                    "all are within " + Durations.format(TOLERABLE_SKEW) + " of this host's"))
            : skewed);
  }

  private void checkCertificates(Map<String, ProbeResult> answers) {
    NavigableMap<Instant, String> ends = new TreeMap<>();
    answers.forEach(
        (id, answer) ->
            Optional.ofNullable(answer.certificateEnd()).ifPresent(end -> ends.put(end, id)));
    if (ends.isEmpty()) {
      checks.add(
          Check.ok("certificates", "there are none, since the cluster is on loopback without TLS"));
      return;
    }
    Duration left = Duration.between(Instant.now(), ends.firstKey());
    String finding =
        "the first to expire is that of "
            + ends.firstEntry().getValue()
            + ", at "
            + ends.firstKey();
    checks.add(
        left.toDays() >= 1
            ? Check.ok("certificates", finding)
            : new Check(
                left.isNegative() ? Check.Verdict.FAIL : Check.Verdict.WARN,
                "certificates",
                finding
                    + "; each daemon renews its own, so check its clock, its log and network.certificateLife"));
  }

  private static Future<ProbeResult> probe(HttpClient http, String url) {
    return http.request(
            new RequestOptions().setAbsoluteURI(url + "/health").setTimeout(PROBE_TIMEOUT_MILLIS))
        .compose(
            request -> {
              long sentAtMillis = System.currentTimeMillis();
              Instant end = certificateEnd(request.connection());
              return request
                  .send()
                  .map(
                      reply -> {
                        long theirs = Long.parseLong(reply.getHeader(Headers.CLOCK));
                        return new ProbeResult(
                            Duration.ofMillis(
                                Math.max(
                                    0,
                                    Math.max(
                                        sentAtMillis - theirs,
                                        theirs - System.currentTimeMillis()))),
                            end);
                      });
            });
  }

  private static @Nullable Instant certificateEnd(HttpConnection connection) {
    try {
      return connection.isSsl()
          ? ((X509Certificate) connection.peerCertificates().get(0)).getNotAfter().toInstant()
          : null;
    } catch (SSLPeerUnverifiedException e) {
      throw new UncheckedIOException(e);
    }
  }
}
