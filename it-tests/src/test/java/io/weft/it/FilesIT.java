package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Jars;
import io.weft.it.support.Needs;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * What containers are given and what they leave, on one local cluster with a node service of the
 * test's own.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FilesIT {
  private final Weft weft = new Weft();
  private final AtomicInteger downloads = new AtomicInteger();
  private HttpServer server;
  private Api api;

  @BeforeAll
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          downloads.incrementAndGet();
          exchange.sendResponseHeaders(200, 3);
          exchange.getResponseBody().write("abc".getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    writePlugin();
    api = weft.dev("--cpus", "16");
  }

  @AfterAll
  void stop() throws IOException {
    server.stop(0);
    weft.close();
  }

  @Test
  void aFolderAnArchiveAndALocalUrlArriveAndASecretIsNotShown() throws IOException {
    weft.write("project/lib/a.txt", "in a folder\n");
    weft.write("tool/bin/hello", "#!/bin/sh\necho from an archive\n").toFile().setExecutable(true);
    weft.exec("sh", "-c", "ln -s hello tool/bin/link && tar -czf kit.tar.gz -C tool .")
        .exitsWith(0);
    weft.env.put("PIN", "hush");

    assertThat(
            weft.run(
                "run",
                "--file",
                "project/",
                "--archive",
                "kit.tar.gz",
                "--file",
                weft.write("big data", "from the node\n").toUri().toString(),
                "--secret",
                "PIN",
                "--",
                "sh",
                "-c",
                "cat project/lib/a.txt 'big data'; kit/bin/link; echo $PIN"))
        .isEqualTo("in a folder\nfrom the node\nfrom an archive\nhush\n");
    assertThat(api.get("/apps/last/spec").toString()).contains("PIN").doesNotContain("hush");
  }

  @Test
  void aUrlIsFetchedOnceForEachUserUnlessItIsPublic() {
    String url =
        "http://127.0.0.1:"
            + server.getAddress().getPort()
            + "/f#sha256=ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    List<Integer> counts = new ArrayList<>();
    for (String who : List.of("a false", "a false", "b false", "a true", "b true")) {
      Api user = api.as(who.split(" ")[0]);
      user.awaitEnd(
          user.submit(
              "tasks: {t: {command: [grep, abc, f], count: 8, files: [{url: '"
                  + url
                  + "', public: "
                  + who.split(" ")[1]
                  + "}]}}"),
          "SUCCEEDED");
      counts.add(downloads.get());
    }
    assertThat(counts).containsExactly(1, 1, 2, 3, 3);

    weft.start("run", "--file", url.replace("ba78", "0000"), "--", "true")
        .refuses(126, "cannot get http://", "has the SHA-256 ba78");
  }

  @Test
  void whatATaskSharesOutlivesItUntilItsAppEndsAndOnlyThatAppCanReadIt() throws IOException {
    Needs.program("curl");
    String fetch = "curl -s -H \"Authorization: Bearer $WEFT_SHARE_TOKEN\" ";
    String app =
        api.submit(
            """
        tasks:
          map: {command: [sh, -c, 'echo rows >parts/0; ln -s /etc/passwd parts/link; echo $WEFT_SHARE_URL >url'], outputs: [url], nodeServices: {share: parts}}
          reduce: {command: [sh, -c, 'url=$(cat inputs/map/0/url); echo $url; FETCH $url/0 $url/link; WAIT'], inputs: [map], nodeServices: {share: }}
        """
                .replace("FETCH", fetch)
                .replace("WAIT", weft.awaitFile("reduced")));
    Eventually.holds(
        () ->
            assertThat(weft.run("logs", app))
                .endsWith("\nrows\nno container that has ended here has left this\n"));

    String url = weft.run("logs", app).lines().findFirst().orElseThrow();
    String other =
        api.awaitEnd(
            api.submit(
                "tasks: {a: {command: [sh, -c, '"
                    + fetch
                    + url
                    + "/0'], nodeServices: {share: }}}"),
            "SUCCEEDED");
    assertThat(weft.run("logs", other))
        .isEqualTo("this needs the WEFT_SHARE_TOKEN of the same app\n");

    weft.write("reduced", "");
    Eventually.holds(
        () -> assertThat(weft.path("home/dev/node1/work/service-share")).isEmptyDirectory());
  }

  @Test
  void aPluginHearsOfAnAppAndItsContainerInOrderAndSeesNothingOfWeftsInsides() {
    String app =
        api.awaitEnd(
            api.submit("tasks: {a: {command: [printenv, ECHO], nodeServices: {diary: hello}}}"),
            "SUCCEEDED");

    assertThat(weft.run("logs", app)).isEqualTo("hello\n");
    Eventually.holds(
        () ->
            assertThat(weft.path("home/dev/node1/work/service-diary/diary"))
                .hasContent(
                    "on node1, Vert.x is null\nstarted "
                        + app
                        + "\nstarting\nexit 0\nended "
                        + app));
    assertThat(
            api.get(
                    "/apps/"
                        + api.awaitEnd(
                            api.submit("tasks: {a: {command: ['true'], nodeServices: {absent: }}}"),
                            "FAILED"))
                .get("message")
                .asText())
        .contains("has no service 'absent'");
  }

  private void writePlugin() throws IOException {
    Path source =
        weft.write(
            "plugin/Diary.java",
            """
        import io.weft.api.*;
        import io.weft.api.node.*;
        import java.io.IOException;
        import java.nio.file.*;
        import java.util.Map;

        public class Diary implements NodeService {
          Path file;
          void note(String line) throws IOException { Files.writeString(file, line + "\\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND); }
          public String name() { return "diary"; }
          public void start(NodeServiceHost host) throws IOException {
            file = host.folder().resolve("diary");
            note("on " + host.node() + ", Vert.x is " + getClass().getResource("/io/vertx/core/Vertx.class"));
          }
          public void appStarted(AppId app, String user) throws IOException { note("started " + app); }
          public Map<String, String> containerStarting(LocalContainer container, String payload) throws IOException {
            note("starting");
            return Map.of("ECHO", payload);
          }
          public void containerEnded(LocalContainer container, String payload, Exit exit) throws IOException { note("exit " + exit.code()); }
          public void appEnded(AppId app) throws IOException { note("ended " + app); }
        }
        """);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-cp",
                    Jars.libraries("weft-api.*").get(0).toString(),
                    source.toString()))
        .isZero();
    Jars.write(
        Files.createDirectories(weft.path("home/plugins")).resolve("diary.jar"),
        Map.of(
            "Diary.class",
            Files.readAllBytes(source.resolveSibling("Diary.class")),
            "META-INF/services/io.weft.api.node.NodeService",
            "Diary".getBytes(UTF_8)));
  }
}
