package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Sizes;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.ProxyProcess;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Clients and servers that are not Weft's, with the proxy between them. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ProxyIT {
  /** Debian's packages install their modules for this Python. */
  private static final String PYTHON = "/usr/bin/python3";

  private static final String SERVERS =
      """
      import asyncio, concurrent.futures, grpc, http.server, os, threading, websockets
      host, port = os.environ['WEFT_HOST'], lambda name: int(os.environ['WEFT_PORT_' + name])

      class Site(http.server.BaseHTTPRequestHandler):
          protocol_version = 'HTTP/1.1'
          def answer(self, text, times=1):
              self.send_response(200)
              self.send_header('Content-Length', len(text) * times)
              self.end_headers()
              for _ in range(times):
                  self.wfile.write(text.encode())
          def do_GET(self):
              if self.path == '/huge':
                  self.answer('x' * 2**20, 1024)
              else:
                  self.answer(f"{self.headers['X-Forwarded-Proto']} {self.headers['X-Forwarded-For']}")
          def do_PUT(self):
              left = length = int(self.headers['Content-Length'])
              while left and (part := self.rfile.read(min(left, 2**20))):
                  left -= len(part)
              self.answer(str(length - left))

      def shout(words, call):
          call.set_trailing_metadata([('note', 'last')])
          for word in words:
              yield word.upper()

      async def echo(socket):
          async for message in socket:
              await socket.send(message)

      async def main():
          calls = grpc.server(concurrent.futures.ThreadPoolExecutor(), [grpc.method_handlers_generic_handler(
              'Words', {'Shout': grpc.stream_stream_rpc_method_handler(shout)})])
          calls.add_insecure_port(f"{host}:{port('GRPC')}")
          calls.start()
          await websockets.serve(echo, host, port('WS'))
          threading.Thread(target=http.server.ThreadingHTTPServer((host, port('HTTP')), Site).serve_forever, daemon=True).start()
          await asyncio.Future()
      asyncio.run(main())
      """;

  /** PostgreSQL refuses root. In a user namespace, root has another uid and no privileges. */
  private static final String DATABASE =
      """
      [ "$(id -u)" != 0 ] || exec unshare --map-user=postgres --map-group=postgres sh "$0"
      PATH=$(printf '%s\\n' /usr/lib/postgresql/*/bin | tail -n 1):$PATH
      initdb --username=shop --auth=trust --no-sync --no-locale data
      exec postgres -D data -h "$WEFT_HOST" -p "$WEFT_PORT_PG" -c unix_socket_directories=
      """;

  private final Weft weft = new Weft();
  private final int plain = Ports.free();
  private final int secure = Ports.free();

  @BeforeAll
  void deploy() {
    Needs.linux();
    Stream.of("curl", "openssl").forEach(Needs::program);
    Needs.that(
        Files.isExecutable(Path.of(PYTHON))
            && python("import grpc, websockets").finish().process().exitValue() == 0,
        "needs python3-grpcio and python3-websockets");
    weft.dev();
    shell(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
            + " -addext subjectAltName=DNS:localhost; cat cert.pem key.pem > both.pem");
    weft.startBehind(List.of("sh", "-c", "exec \"$@\" < both.pem", "sh"), "secret", "set", "cert")
        .exitsWith(0);
    weft.write("servers.py", SERVERS);
    submit(
        """
        name: site
        services:
          web:
            command: [%s, servers.py]
            files: [servers.py]
            ports: [http, ws, grpc]
            check: {http: /up, every: 200ms}
            probation: 0s
            expose:
              - {port: %2$d, to: http}
              - {port: %2$d, to: ws, path: /ws}
              - {port: %2$d, to: grpc, path: /Words}
              - {port: %3$d, to: http, tls: cert}
              - {port: %3$d, to: ws, path: /ws, tls: cert}
              - {port: %3$d, to: grpc, path: /Words, tls: cert}
        """
            .formatted(PYTHON, plain, secure));
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @ParameterizedTest
  @CsvSource({
    "http, --http1.0, 1.1",
    "http, --http1.1, 1.1",
    "http, --http2, 1.1",
    "http, --http2-prior-knowledge, 2",
    "https, --http1.1, 1.1",
    "https, --http2, 2"
  })
  void curlGetsAndPuts(String scheme, String option, String version) {
    String url = scheme + "://localhost:" + (scheme.equals("http") ? plain : secure) + "/";
    weft.write("upload", "x".repeat(3_000_000));

    assertThat(curl(option, "-H", "X-Forwarded-For: 10.1.1.1", "-w", " %{http_version}", url))
        .isEqualTo(scheme + " 127.0.0.1 " + version);
    assertThat(curl(option, "-T", "upload", url)).isEqualTo("3000000");
  }

  @Test
  void aWebSocketClientTalks() {
    String script =
        """
        import asyncio, os, ssl, websockets
        async def talk(url, **options):
            async with websockets.connect(url, **options) as socket:
                for message in ['hello', os.urandom(500_000)]:
                    await socket.send(message)
                    assert await socket.recv() == message
                await (await socket.ping())
            print(socket.close_code)
        asyncio.run(talk('ws://localhost:%d/ws'))
        asyncio.run(talk('wss://localhost:%d/ws', ssl=ssl.create_default_context(cafile='cert.pem')))
        """;

    assertThat(python(script.formatted(plain, secure)).exitsWith(0).out())
        .isEqualTo("1000\n1000\n");
  }

  @Test
  void aGrpcClientStreamsBothWaysAndSeesEachStatus() {
    String script =
        """
        import grpc, queue
        root = grpc.ssl_channel_credentials(open('cert.pem', 'rb').read())
        direct = [('grpc.enable_http_proxy', 0)]
        for channel in grpc.insecure_channel('localhost:%d', direct), grpc.secure_channel('localhost:%d', root, direct):
            words = queue.Queue()
            call = channel.stream_stream('/Words/Shout')(iter(words.get, None), timeout=60)
            for word in b'one', b'two' * 500_000:
                words.put(word)
                assert next(call) == word.upper()
            words.put(None)
            print(list(call), call.code().name, dict(call.trailing_metadata())['note'], end=' ')
            # The first is the server's answer. The second path leads to a port without HTTP/2.
            print(*[channel.unary_unary(path).future(b'', timeout=60).code().name for path in ('/Words/No', '/No/No')])
        """;

    assertThat(python(script.formatted(plain, secure)).exitsWith(0).out())
        .isEqualTo("[] OK last UNIMPLEMENTED UNAVAILABLE\n".repeat(2));
  }

  @Test
  void psqlQueries() {
    Needs.program("psql");
    Needs.that(Files.isDirectory(Path.of("/usr/lib/postgresql")), "needs Debian's postgresql");
    int port = Ports.free();
    weft.write("database", DATABASE);
    submit(
        """
        name: db
        services:
          db:
            command: [sh, database]
            files: [database]
            ports: [pg]
            check: {command: [sh, -c, 'pg_isready -U shop -h $WEFT_HOST -p $WEFT_PORT_PG'], every: 500ms}
            probation: 0s
            expose: {port: %d, protocol: tcp}
        """
            .formatted(port));

    assertThat(
            shell(
                "psql -XAt postgres://shop@127.0.0.1:%d/postgres -c 'select generate_series(1, 100000)'"
                    .formatted(port)))
        .hasLineCount(100_000);
  }

  @Test
  void aHugeUploadAndASlowReaderLeaveItsMemoryFlat() throws IOException {
    String url = "http://localhost:" + plain + "/";
    ProxyProcess proxy = ProxyProcess.of(weft);
    try (RandomAccessFile sparse = new RandomAccessFile(weft.path("huge").toFile(), "rw")) {
      // The first upload has the JVM compile its code and touch its heap.
      sparse.setLength(256 * Sizes.MIB);
      curl("-T", "huge", url);
      sparse.setLength(Sizes.GIB);
    }
    double before = proxy.peakMebibytes();

    Running slow = weft.exec("curl", "-s", "--noproxy", "*", "--limit-rate", "50k", url + "huge");
    assertThat(curl("-T", "huge", url)).isEqualTo(Long.toString(Sizes.GIB));

    Eventually.holds(() -> assertThat(slow.out()).isNotEmpty());
    assertThat(slow.process().isAlive()).as("the slow reader is still served").isTrue();
    assertThat(proxy.peakMebibytes()).isLessThan(before + 32);
    slow.process().destroy();
  }

  private void submit(String spec) {
    weft.write("spec.yaml", spec);
    weft.run("submit", "spec.yaml", "--wait");
  }

  private String curl(String... arguments) {
    return weft.exec(
            Stream.concat(
                    Stream.of("curl", "-4fsS", "--noproxy", "*", "--cacert", "cert.pem"),
                    Stream.of(arguments))
                .toArray(String[]::new))
        .exitsWith(0)
        .out();
  }

  private Running python(String script) {
    return weft.exec(PYTHON, "-c", script);
  }

  private String shell(String script) {
    return weft.exec("sh", "-ec", script).exitsWith(0).out();
  }
}
