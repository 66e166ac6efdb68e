package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Page;
import io.weft.it.support.Ports;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Masters;
import io.weft.it.verticles.Slow;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Every stream through nginx. It has its defaults, such as buffering and HTTP/1.0 to the
 * ResourceManager, but gives up on silence after 4 s and not after 60.
 */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReverseProxyIT {
  private static final Path NGINX = Path.of("/usr/sbin/nginx");
  private static final int LONGER_THAN_THE_TIMEOUT = 5;

  private final Weft weft = new Weft();
  private Api proxied;

  @BeforeAll
  void start() {
    Needs.that(Files.isExecutable(NGINX), "needs " + NGINX);
    Api direct = weft.dev("--cpus", "8");
    int port = Ports.free();
    weft.write(
        "nginx.conf",
        """
        daemon off;
        master_process off;
        pid nginx.pid;
        events {}
        http {
          access_log off;
          client_body_temp_path nginx-body;
          proxy_temp_path nginx-proxy;
          fastcgi_temp_path nginx-fastcgi;
          uwsgi_temp_path nginx-uwsgi;
          scgi_temp_path nginx-scgi;
          server {
            listen 127.0.0.1:%d;
            location / { proxy_pass %s; proxy_read_timeout 4s; }
            location /api/v1/apps/upgraded/exec { proxy_pass %2$s; proxy_read_timeout 4s; %3$s }
          }
        }
        """
            .formatted(
                port,
                direct.url(),
                Page.at("docs/http-api.md").section("Behind a proxy").blocks().get(0).code()));
    weft.exec(NGINX.toString(), "-p", weft.path("") + "/", "-c", "nginx.conf", "-e", "stderr");
    proxied = new Api("http://127.0.0.1:" + port, direct.token());
    Eventually.holds(() -> proxied.get("/ping"));
    weft.env.put("WEFT_URL", proxied.url());
    weft.env.put("WEFT_TOKEN", proxied.token());
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Test
  void commandsThatStreamOutlastASilenceAndPrintAsThingsHappen() {
    weft.deploy("slow", Slow.class, "").exitsWith(0);
    Running listener = weft.start("bus", "listen", "slow", "answered");
    Running run =
        weft.start(
            "run",
            "--name",
            "job",
            "--",
            "sh",
            "-c",
            "echo early; " + weft.awaitFile("end") + "; echo late");
    Eventually.holds(() -> assertThat(run.out()).isEqualTo("early\n"));
    Running logs = weft.start("logs", "-f", "job");
    Eventually.holds(() -> assertThat(logs.out()).isEqualTo("early\n"));

    assertThat(weft.run("bus", "request", "slow", "wait", "" + LONGER_THAN_THE_TIMEOUT))
        .isEqualTo("done\n");
    Eventually.holds(() -> assertThat(listener.out()).isEqualTo("done\n"));
    weft.write("end", "");

    for (Running each : List.of(run, logs)) {
      assertThat(each.exitsWith(0).out()).isEqualTo("early\nlate\n");
      assertThat(each.err()).doesNotContain("trying");
    }
  }

  @Test
  void aPageAndAMasterOutsideTheClusterGetTheirFirstLineAtOnce() throws Exception {
    String app = weft.submitMaster(Masters.Scripted.class, "external: true");
    assertThat(proxied.send("POST", "/apps/" + app + "/master", "").statusCode()).isEqualTo(200);

    assertThat(firstLine("/internal/v1/views/overview")).contains("steps");
    assertThat(firstLine("/api/v1/apps/" + app + "/master/events?attempt=1")).isEmpty();
    assertThat(firstLine("/api/v1/apps/" + app + "/reader")).isEmpty();
  }

  @Test
  void anInputOverTheProxysLimitReachesATaskThatIsSlowToRead() {
    weft.write("input", "x".repeat(3 << 20));
    String script = "sleep " + LONGER_THAN_THE_TIMEOUT + "; wc -c";
    Running run =
        weft.startBehind(
            List.of("sh", "-c", "cat input | \"$@\"", "sh"), "run", "--", "sh", "-c", script);

    assertThat(run.exitsWith(0).out()).isEqualTo((3 << 20) + "\n");
  }

  @Test
  void execNamesTheManualsLinesAndWorksWithThem() {
    for (String name : List.of("plain", "upgraded")) {
      proxied.submit("{name: " + name + ", tasks: {t: {command: [sleep, '600']}}}");
      proxied.awaitRunning(name, 1);
    }
    String script = "sleep " + LONGER_THAN_THE_TIMEOUT + "; echo late";
    Running upgraded = weft.start("exec", "upgraded", "--", "sh", "-c", script);

    weft.start("exec", "plain", "--", "true").refuses(2, "proxy_set_header Upgrade");
    assertThat(upgraded.exitsWith(0).out()).isEqualTo("late\n");
  }

  @Test
  void anUploadThatTheProxyRefusesNamesItsSetting() {
    weft.write("large", "x".repeat(2 << 20));

    assertThat(weft.start("run", "--file", "large", "--", "true").finish().err())
        .contains("client_max_body_size");
  }

  private String firstLine(String path) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(proxied.url() + path))
            .version(HttpClient.Version.HTTP_1_1)
            .header("Authorization", "Bearer " + proxied.token())
            .timeout(Eventually.PATIENCE)
            .build();
    try (Stream<String> lines =
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofLines()).body()) {
      return CompletableFuture.supplyAsync(() -> lines.findFirst().orElseThrow())
          .get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }
  }
}
