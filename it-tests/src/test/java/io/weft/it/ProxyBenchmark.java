package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Figure;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.ProxyProcess;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The proxy beside nginx, each in front of the same instance and under the same load. */
@Tag("benchmark")
class ProxyBenchmark {
  private static final String NGINX = "/usr/sbin/nginx";
  private static final int ROUNDS = Integer.getInteger("rounds", 21);
  private static final int SECONDS = Integer.getInteger("seconds", 3);

  /** One process, as the proxy has one thread. */
  private static final String COMMON =
      """
      daemon off;
      master_process off;
      pid nginx.pid;
      events {}
      http {
        access_log off;
        keepalive_requests 1000000000;
        client_body_temp_path nginx-body;
        proxy_temp_path nginx-proxy;
        fastcgi_temp_path nginx-fastcgi;
        uwsgi_temp_path nginx-uwsgi;
        scgi_temp_path nginx-scgi;
        %s
      }
      """;

  private static final String INSTANCE = "server { listen 127.0.0.1:%d; return 200 hello; }";

  /** It sets the same headers as the proxy. */
  private static final String RIVAL =
      """
      upstream instance { server 127.0.0.1:%d; keepalive 64; keepalive_requests 1000000000; }
      server {
        listen 127.0.0.1:%d;
        location / {
          proxy_pass http://instance;
          proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $remote_addr;
          proxy_set_header X-Forwarded-Proto $scheme;
          proxy_set_header X-Forwarded-Host $http_host;
          proxy_set_header X-Forwarded-Port $server_port;
          proxy_set_header Forwarded 'for=$remote_addr;host="$http_host";proto=$scheme';
          proxy_set_header X-Real-IP $remote_addr;
        }
      }
      """;

  private record Round(double perSecond, double p99Millis, double cpuMicros) {}

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void smallRequestsOnKeptConnections() {
    Needs.program("wrk");
    Needs.that(Files.isExecutable(Path.of(NGINX)), "needs " + NGINX);
    int instancePort = Ports.free();
    int proxyPort = Ports.free();
    int rivalPort = Ports.free();
    weft.write("instance.conf", COMMON.formatted(INSTANCE.formatted(instancePort)));
    weft.write("rival.conf", COMMON.formatted(RIVAL.formatted(instancePort, rivalPort)));
    ProcessHandle rival =
        weft.exec(NGINX, "-p", weft.path("") + "/", "-c", "rival.conf", "-e", "stderr")
            .process()
            .toHandle();
    weft.dev();
    weft.write(
        "spec.yaml",
        ("{name: site, services: {web: {command: [%s, -p, ., -c, instance.conf, -e, stderr],"
                + " files: [instance.conf], cpus: 1, ports: {http: %d}, expose: %d}}}")
            .formatted(NGINX, instancePort, proxyPort));
    weft.run("submit", "spec.yaml", "--wait");
    ProxyProcess proxy = ProxyProcess.of(weft);

    Round cold = load(proxyPort, proxy.process(), 4 * SECONDS);
    List<Round> ours = new ArrayList<>();
    List<Round> theirs = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      theirs.add(load(rivalPort, rival, SECONDS));
      ours.add(load(proxyPort, proxy.process(), SECONDS));
    }

    Figure.rate("Requests through the proxy", "a second", of(ours, Round::perSecond))
        .against("nginx", of(theirs, Round::perSecond))
        .target(0.75)
        .record();
    Figure.cost("Their 99th percentile", "ms", of(ours, Round::p99Millis))
        .against("nginx", of(theirs, Round::p99Millis))
        .target(0.5)
        .record();
    Figure.cost("The proxy's cpu for each", "µs", of(ours, Round::cpuMicros))
        .against("nginx", of(theirs, Round::cpuMicros))
        .record();
    Figure.rate("Requests through a proxy that has just started", "a second", cold.perSecond())
        .record();
    Figure.cost("The proxy's peak resident memory", "MiB", proxy.peakMebibytes()).record();
  }

  private Round load(int port, ProcessHandle server, int seconds) {
    double cpuBefore = Timing.cpuMillis(server);
    String report =
        weft.exec("wrk", "-t1", "-c32", "-d" + seconds, "--latency", "http://127.0.0.1:" + port)
            .exitsWith(0)
            .out();
    double cpuMillis = Timing.cpuMillis(server) - cpuBefore;
    assertThat(report).doesNotContain("Non-2xx", "Socket errors");
    double millisPerUnit =
        Map.of("us", 0.001, "ms", 1.0, "s", 1000.0).get(find(report, " 99%\\s+[\\d.]+(\\w+)"));
    return new Round(
        Double.parseDouble(find(report, "Requests/sec:\\s+([\\d.]+)")),
        Double.parseDouble(find(report, " 99%\\s+([\\d.]+)")) * millisPerUnit,
        cpuMillis * 1000 / Long.parseLong(find(report, "(\\d+) requests in")));
  }

  private static String find(String report, String pattern) {
    return Pattern.compile(pattern).matcher(report).results().findFirst().orElseThrow().group(1);
  }

  private static double[] of(List<Round> rounds, ToDoubleFunction<Round> measure) {
    return rounds.stream().mapToDouble(measure).toArray();
  }
}
