package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** A service that scales to zero, with curl and Python's WebSockets as its clients. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SleepIT {
  private static final String PYTHON = "/usr/bin/python3";

  /** Every answer is the id of the container. */
  private static final String SERVER =
      """
      import asyncio, http, os, websockets
      name, host = os.environ['WEFT_CONTAINER_ID'], os.environ['WEFT_HOST']

      async def page(path, headers):
          return None if path == '/ws' else (http.HTTPStatus.OK, [], name.encode())

      async def talk(socket):
          async for _ in socket:
              await socket.send(name)

      def greet(reader, writer):
          writer.write(name.encode())
          writer.close()

      async def main():
          await asyncio.start_server(greet, host, os.environ['WEFT_PORT_RAW'])
          await websockets.serve(talk, host, os.environ['WEFT_PORT_HTTP'], process_request=page)
          await asyncio.Future()
      asyncio.run(main())
      """;

  private final Weft weft = new Weft();
  private final int port = Ports.free();
  private ReplicatedCluster cluster;
  private Api api;

  @BeforeAll
  void deploy() {
    Needs.program("curl");
    Needs.that(
        Files.isExecutable(Path.of(PYTHON))
            && python("import websockets").finish().process().exitValue() == 0,
        "needs python3-websockets");
    cluster = new ReplicatedCluster(weft, null, "witness", 1, "");
    api = cluster.api(cluster.awaitWhole());
    weft.write("server.py", SERVER);
    weft.write("start.sh", weft.awaitFile("may-start") + "; exec " + PYTHON + " server.py");
    weft.write("may-start", "");
    weft.write(
        "site.yaml",
        """
        name: site
        services:
          web:
            command: [sh, start.sh]
            files: [start.sh, server.py]
            ports: [http, raw]
            expose: %d
            autoscale: {min: 0, max: 1, requests: 10, idle: 1s}
            settle: 0s
            probation: 0s
          user:
            command: [sh, -c, 'echo $WEFT_SERVICE_WEB_RAW; exec sleep 600']
            uses: [web]
            settle: 0s
            probation: 0s
        """
            .formatted(port));
    weft.run("submit", "--wait", "site.yaml");
  }

  @BeforeEach
  void awaitSleep() {
    Eventually.holds(() -> assertThat(instances()).isEmpty());
  }

  @AfterAll
  void stop() throws IOException {
    try (weft) {
      if (cluster != null) {
        cluster.close();
      }
    }
  }

  @Test
  void aRequestWakesTheServiceAndItSleepsAgain() {
    String first = get().exitsWith(0).out();
    awaitSleep();
    assertThat(weft.run("status", "site")).contains(" is asleep at version 1");

    assertThat(get().exitsWith(0).out()).startsWith("c-").isNotEqualTo(first);
  }

  @Test
  void aConnectionToItsStableAddressWakesIt() {
    String address =
        Eventually.gives(
                () -> weft.run("logs", "site"), log -> assertThat(log).contains("127.0.0.1:"))
            .replaceAll("(?s).*(127.0.0.1:\\d+).*", "$1");

    assertThat(curl("telnet://" + address).exitsWith(0).out()).startsWith("c-");
  }

  @Test
  void aSilentWebSocketWakesItAndKeepsItAwake() throws IOException {
    Running client =
        python(
            """
            import asyncio, sys, websockets
            async def main():
                async with websockets.connect('ws://127.0.0.1:%d/ws', open_timeout=None, ping_interval=None) as socket:
                    for _ in range(2):
                        await socket.send('who')
                        print(await socket.recv(), flush=True)
                        await asyncio.to_thread(sys.stdin.read)
            asyncio.run(main())
            """
                .formatted(port));
    String instance = Eventually.gives(client::out, out -> assertThat(out).endsWith("\n")).strip();

    Eventually.lasts(
        Duration.ofSeconds(4), () -> assertThat(instances()).containsExactly(instance));

    client.process().getOutputStream().close();
    assertThat(client.exitsWith(0).out().lines()).containsExactly(instance, instance);
    awaitSleep();
  }

  @Test
  void aHeldRequestOutlastsATakeover() throws IOException {
    String active = cluster.awaitWhole();
    Files.delete(weft.path("may-start"));
    Running request = get();
    List<String> starting = Eventually.gives(this::instances, ids -> assertThat(ids).hasSize(1));

    cluster.crash(List.of(active));
    api = cluster.api(cluster.awaitActive(cluster.managersBut(active)));
    assertThat(request.process().isAlive()).as("the request is still held").isTrue();
    weft.write("may-start", "");

    assertThat(request.exitsWith(0).out()).isEqualTo(starting.get(0));
  }

  private List<String> instances() {
    return api.tasks("site").stream()
        .filter(
            each ->
                each.at("/task/name").asText().equals("web") && !each.hasNonNull("endedAtMillis"))
        .map(each -> each.get("id").asText())
        .toList();
  }

  private Running get() {
    return curl("http://127.0.0.1:" + port);
  }

  private Running curl(String url) {
    return weft.exec("sh", "-c", "curl --noproxy '*' -fsS \"$0\" </dev/null", url);
  }

  private Running python(String script) {
    return weft.exec(PYTHON, "-c", script);
  }
}
